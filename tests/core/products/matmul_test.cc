#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <limits>
#include <vector>

#include "base/format.h"
#include "kernels/products/gemm.h"
#include "kernels/products/sparse_rows.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

// Small integers, whose sums are exact in any order.
Tensor WholeFloats(const Shape& shape, uint32_t seed) {
  return Numbers(kFloat32, shape, NumbersOf(RandomTensor(kInt32, shape, seed, -4, 4)));
}

// Runs with B fed and constant, each before a clamp and a residual, which are fused.
void CheckGemm(int64_t rows, int64_t depth, int64_t columns, bool transposed) {
  INFO(Format("{}x{}x{} transposed={}", rows, depth, columns, transposed));
  const Tensor a = WholeFloats({rows, depth}, 1);
  const Tensor b = WholeFloats(transposed ? Shape{columns, depth} : Shape{depth, columns}, 2);
  const Tensor bias = WholeFloats({columns}, 3);
  const Tensor residual = WholeFloats({rows, columns}, 4);
  const Tensor expected = residual.Clone();
  const float* left = a.data<float>();
  const float* right = b.data<float>();
  for (int64_t i = 0; i < rows * columns; ++i) {
    const int64_t n = i % columns;
    float sum = bias.data<float>()[n];
    for (int64_t k = 0; k < depth; ++k) {
      sum += left[i / columns * depth + k] * right[transposed ? n * depth + k : k * columns + n];
    }
    expected.data<float>()[i] += std::max(sum, 0.0F);
  }

  ModelWriter model;
  const ValueName x = model.InputLike(a);
  for (const ValueName& weights : {model.InputLike(b), model.Constant(b)}) {
    const ValueName product =
        model.Add("Gemm", {x, weights, model.Constant(bias)}, {{"transB", transposed ? 1 : 0}});
    model.Output(model.Add("Add", {model.Add("Relu", {product}), model.Constant(residual)}));
  }
  for (const Tensor& result : Run(model, {a, b})) ExpectClose(result, expected, {0, 0});
}

TEST_CASE("Products agree with plain loops at every edge of a tile") {
  for (int64_t rows = 1; rows <= 14; ++rows) {
    for (const int64_t columns : {1, 3, 4, 7, 8, 13, 34, 50}) {
      CheckGemm(rows, (rows * 5 + columns) % 19, columns, (rows + columns) % 2 == 0);
    }
  }
}

TEST_CASE("Products too large for one block agree with plain loops") {
  for (const bool transposed : {false, true}) {
    CheckGemm(13, 700, 101, transposed);
    CheckGemm(150, 9, 70, transposed);
  }
}

TEST_CASE("MatMul broadcasts its batches and drops the axes of vectors") {
  for (const ElementType type : {kFloat32, kFloat64, kFloat16, kInt32, kUint64}) {
    const auto product = [&](const Shape& a, const Shape& b) {
      return RunOperator("MatMul", 13,
                         {Numbers(type, a, {1, 2, 3, 4}), Numbers(type, b, {1, 10, 2, 20})});
    };
    ExpectEqual(product({2, 1, 1, 2}, {2, 2, 1}), Numbers(type, {2, 2, 1, 1}, {21, 42, 43, 86}));
    ExpectEqual(product({2, 1, 2}, {1, 1, 2, 2}), Numbers(type, {1, 2, 1, 2}, {5, 50, 11, 110}));
    ExpectEqual(product({4}, {4}), Numbers(type, {}, {107}));
    ExpectEqual(product({4}, {1, 4, 1}), Numbers(type, {1, 1}, {107}));
    ExpectEqual(product({1, 1, 4}, {4}), Numbers(type, {1, 1}, {107}));
  }
}

TEST_CASE("An infinity in one row of a product stays out of the others") {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  ExpectEqual(RunOperator("MatMul", 13, {Floats({2, 1}, {2, kInfinity}), Floats({1, 1}, {3})}),
              Floats({2, 1}, {6, kInfinity}));
}

TEST_CASE("Integer products wrap around, and take fractional factors") {
  ExpectEqual(RunOperator("MatMul", 13, {Int64s({INT64_MAX, 1}), Int64s({1, 1})}),
              Int64s({}, {INT64_MIN}));
  ExpectEqual(RunOperator("Gemm", 13, {Int64s({1, 1}, {3}), Int64s({1, 1}, {3}), Int64s({1})},
                          {{"alpha", 0.5}, {"beta", 0.5}}),
              Int64s({1, 1}, {5}));
}

TEST_CASE("A product names what does not fit") {
  const Tensor matrix = RandomFloats({2, 3}, 1);
  EXPECT_ERROR(RunOperator("MatMul", 13, {matrix, matrix}),
               "has 3 columns but the right has 2 rows");
  EXPECT_ERROR(RunOperator("MatMul", 13, {matrix, Floats({}, {1})}), "a scalar cannot");
  EXPECT_ERROR(RunOperator("Gemm", 13, {matrix, RandomFloats({3}, 2)}), "must be a matrix");
  EXPECT_ERROR(RunOperator("Gemm", 13, {matrix, RandomFloats({3, 1}, 2), matrix}),
               "does not broadcast");
}

TEST_CASE("Skipping the zeros of the left operand changes no sum") {
  for (const auto& [rows, depth, columns] :
       {std::array<int64_t, 3>{40, 61, 56}, {230, 24, 83}, {33, 300, 128}}) {
    const Tensor a = RandomFloats({rows, depth}, 1);
    for (float& x : a.span<float>()) x = x > 0.8F ? x : 0;
    a.data<float>()[depth + 3] = std::numeric_limits<float>::quiet_NaN();
    const Tensor b = RandomFloats({depth, columns}, 2);
    ModelWriter model;
    const ValueName x = model.InputLike(a);
    // Only a constant is packed, and only a packed product skips.
    for (const ValueName& weights : {model.InputLike(b), model.Constant(b)}) {
      const ValueName product =
          model.Add("Gemm", {x, weights, model.Constant(RandomFloats({columns}, 3))});
      const ValueName residual = model.Constant(RandomFloats({rows, columns}, 4));
      model.Output(model.Add("Add", {model.Add("Relu", {product}), residual}));
    }
    REQUIRE(HasSparseRows({.rows = static_cast<size_t>(rows),
                           .depth = static_cast<size_t>(depth),
                           .columns = static_cast<size_t>(columns),
                           .a = a.data<float>(),
                           .a_stride = static_cast<size_t>(depth)}));
    const Tensors results = Run(model, {a, b});
    ExpectEqual(results[1], results[0]);
  }
}

TEST_CASE("Tiles for 32 registers give the same bits") {
  for (size_t rows = 3; rows <= 17; ++rows) {
    const size_t depth = 7 * rows;
    const size_t columns = 29 + 3 * rows;
    const auto matrix = [](size_t height, size_t width) {
      return RandomFloats({static_cast<int64_t>(height), static_cast<int64_t>(width)}, height);
    };
    const Tensor a = matrix(rows, depth);
    const Tensor b = matrix(depth, columns);
    const auto product = [&](Registers registers) {
      Tensor c = matrix(rows, columns);
      Multiply({.rows = rows,
                .depth = depth,
                .columns = columns,
                .a = a.data<float>(),
                .a_stride = depth,
                .b = Panels::InPlace(b.data<float>(), columns),
                .c = c.data<float>(),
                .c_stride = columns,
                .accumulate = true,
                .registers = registers});
      return c;
    };
    ExpectEqual(product(Registers::k32), product(Registers::k16));
  }
}

TEST_CASE("Products of other types than float32 agree with it on whole numbers") {
  const Tensor a = WholeFloats({37, 300}, 1);
  for (const int transposed : {0, 1}) {
    const Tensor b = WholeFloats(transposed ? Shape{11, 300} : Shape{300, 11}, 2);
    const Tensor expected = RunOperator("Gemm", 13, {a, b}, {{"transB", transposed}});
    for (const ElementType type : {kFloat64, kInt32, kInt64}) {
      const auto as = [&](const Tensor& x) { return Numbers(type, x.shape(), NumbersOf(x)); };
      ExpectEqual(RunOperator("Gemm", 13, {as(a), as(b)}, {{"transB", transposed}}), as(expected));
    }
  }
}

}  // namespace
}  // namespace sanderling
