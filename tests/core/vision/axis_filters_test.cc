// Pooling and resizing.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>
#include <vector>

#include "graph/evaluate.h"
#include "ops/movement/transpose.h"
#include "ops/vision/resize.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

// Steps to the next index below `sizes`; false after the last.
bool Advance(Shape& index, const Shape& sizes) {
  for (size_t axis = sizes.size(); axis-- > 0;) {
    if (++index[axis] < sizes[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

struct PoolCase {
  Ints image;
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads;

  AttributeList Attributes() const {
    return {
        {"kernel_shape", kernel}, {"strides", strides}, {"dilations", dilations}, {"pads", pads}};
  }
};

// The elements of `x` under the window of the output at `index`.
std::vector<double> Covered(const PoolCase& pool, const Tensor& x, const Shape& index) {
  std::vector<double> values;
  Shape tap = Shape::Filled(pool.kernel.size(), 0);
  do {
    int64_t at = index[0] * x.shape()[1] + index[1];
    bool is_inside = true;
    for (size_t axis = 0; axis < tap.size(); ++axis) {
      const int64_t position =
          index[axis + 2] * pool.strides[axis] + tap[axis] * pool.dilations[axis] - pool.pads[axis];
      is_inside &= position >= 0 && position < pool.image[axis];
      at = at * pool.image[axis] + position;
    }
    if (is_inside) values.push_back(x.NumberAt(at));
  } while (Advance(tap, Shape(pool.kernel)));
  return values;
}

void ExpectPools(const PoolCase& pool, const Tensor& x, const Tensor& y, bool is_max) {
  std::vector<double> expected;
  Shape index = Shape::Filled(y.rank(), 0);
  do {
    const std::vector<double> values = Covered(pool, x, index);
    double mean = 0;
    for (const double value : values) mean += value / static_cast<double>(values.size());
    expected.push_back(is_max ? std::ranges::max(values) : mean);
  } while (Advance(index, y.shape()));
  ExpectClose(y, Numbers(x.type(), y.shape(), expected));
}

TEST_CASE("Pooling agrees with a plain loop") {
  const PoolCase cases[] = {
      {{23}, {3}, {1}, {1}, {1, 1}},
      {{7, 8}, {3, 3}, {2, 2}, {1, 1}, {1, 1, 1, 1}},
      {{4, 9}, {1, 3}, {1, 1}, {1, 2}, {0, 2, 0, 1}},
      {{4, 3, 5}, {2, 1, 2}, {1, 1, 2}, {2, 1, 1}, {1, 0, 0, 0, 0, 1}},
  };
  for (const PoolCase& pool : cases) {
    for (const ElementType type : {kFloat32, kFloat64, kInt8, kUint8}) {
      for (const int64_t channels : {1, IsFloat(type) ? 21 : 83}) {
        Shape shape{2, channels};
        for (const int64_t size : pool.image) shape.push_back(size);
        const double low = type == kUint8 ? 0 : -1;
        const Tensor x = IsFloat(type) ? RandomTensor(type, shape, 1, -1, 1)
                                       : RandomTensor(type, shape, 1, 128 * low, 255 + 128 * low);
        const Tensor maxima = RunOperator("MaxPool", 22, {x}, pool.Attributes());
        ExpectPools(pool, x, maxima, true);
        const Tensors indexed = RunOperator("MaxPool", 22, {x}, pool.Attributes(), 2);
        ExpectEqual(indexed[0], maxima);
        std::vector<double> pointed_at;
        for (const int64_t at : indexed[1].ToInts()) pointed_at.push_back(x.NumberAt(at));
        ExpectEqual(Numbers(type, maxima.shape(), pointed_at), maxima);
        if (IsFloat(type)) {
          ExpectPools(pool, x, RunOperator("AveragePool", 22, {x}, pool.Attributes()), false);
        }
      }
    }
  }
}

TEST_CASE("An average counts the padding, but not what ceil_mode adds beyond it") {
  ExpectClose(RunOperator("AveragePool", 22, {Floats({1, 1, 4}, {3, 3, 6, 6})},
                          {{"kernel_shape", Ints{3}},
                           {"strides", Ints{2}},
                           {"pads", Ints{1, 1}},
                           {"ceil_mode", 1},
                           {"count_include_pad", 1}}),
              Floats({1, 1, 3}, {2, 5, 3}));
}

TEST_CASE("Pooling names what is wrong with its operands") {
  const Tensor x = Floats({1, 1, 2}, {1, 2});
  EXPECT_ERROR(RunOperator("MaxPool", 12, {x}, {{"kernel_shape", Ints{2, 2}}}), "4 axes");
  EXPECT_ERROR(RunOperator("LpPool", 18, {x}, {{"kernel_shape", Ints{2}}, {"p", 0}}), "p is 0");
  EXPECT_ERROR(
      RunOperator("MaxUnpool", 11, {x, Int64s({1, 1, 2}, {0, 3})}, {{"kernel_shape", Ints{2}}}),
      "index 3");
}

Tensor Resized(const Tensor& x, const Ints& sizes, const AttributeList& attributes = {}) {
  return RunOperator("Resize", 19, {x, Tensor(), Tensor(), Int64s(sizes)}, attributes);
}

TEST_CASE("A permuted Resize gives the permuted result") {
  const Transpose transpose({0, 2, 3, 1});
  const auto permuted = [&](const Value& x) { return Evaluate(transpose, {x})[0].tensor(); };
  for (const auto mode :
       {InterpolationMode::kNearest, InterpolationMode::kLinear, InterpolationMode::kCubic}) {
    for (const int64_t channels : {1, 3, 6, 21}) {
      for (const Ints& sizes :
           {Ints{2, channels, 14, 23}, Ints{2, channels, 3, 4}, Ints{3, channels, 7, 10}}) {
        const Tensor x = RandomFloats({2, channels, 7, 9}, 2);
        const Resize resize({{.mode = mode, .antialias = channels == 6}});
        const Value y = Evaluate(resize, {x, Value(), Value(), Int64s(sizes)})[0];
        const OpPtr commuted = resize.Commute(Inputs({}), Inverse(transpose.permutation()))->op;
        ExpectClose(Evaluate(*commuted, {permuted(x), Value(), Value(), Int64s(sizes)})[0].tensor(),
                    permuted(y));
      }
    }
  }
}

TEST_CASE("Nearest sampling takes every type") {
  for (const ElementType type : {kBool, kUint8, kFloat16, kInt32, kInt64}) {
    ExpectEqual(Resized(Numbers(type, {2, 2}, {1, 0, 0, 1}), {4, 3}),
                Numbers(type, {4, 3}, {1, 1, 0, 1, 1, 0, 0, 0, 1, 0, 0, 1}));
  }
  ExpectEqual(Resized(Strings({2}, {"a", "b"}), {4}), Strings({4}, {"a", "a", "b", "b"}));
}

TEST_CASE("Interpolated integers round and saturate") {
  ExpectEqual(Resized(TensorOf<uint8_t>({2}, {0, 255}), {4}, {{"mode", "cubic"}}),
              TensorOf<uint8_t>({4}, {0, 58, 197, 255}));
}

TEST_CASE("An infinity reaches only the samples that weigh it") {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  ExpectEqual(Resized(Floats({3}, {0, 2, kInfinity}), {5},
                      {{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}}),
              Floats({5}, {0, 1, 2, kInfinity, kInfinity}));
}

TEST_CASE("A region of interest ends on the pixel that it names") {
  const Tensor x = Floats({11}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  ExpectEqual(RunOperator("Resize", 19, {x, Floats({2}, {0.1f, 0.8f}), Tensor(), Int64s({2})},
                          {{"coordinate_transformation_mode", "tf_crop_and_resize"},
                           {"nearest_mode", "ceil"}}),
              Floats({2}, {1, 8}));
}

TEST_CASE("Old versions of Resize keep their own sampling") {
  const Tensor x = Floats({1, 1, 1, 2}, {0, 4});
  ExpectEqual(RunOperator("Upsample", 1, {x},
                          {{"mode", "bilinear"}, {"height_scale", 1.0}, {"width_scale", 2.0}}),
              Floats({1, 1, 1, 4}, {0, 2, 4, 4}));
  ExpectEqual(RunOperator("Upsample", 7, {x}, {{"scales", std::vector<float>{1, 1, 1, 1.5}}}),
              Floats({1, 1, 1, 3}, {0, 0, 4}));
  ExpectEqual(RunOperator("Resize", 10, {Floats({4}, {1, 2, 3, 4}), Floats({1}, {0.6f})}),
              Floats({2}, {1, 3}));
}

TEST_CASE("A scale stands for its decimal, and keeps a size symbolic if it is exact") {
  CHECK(RunOperator("Resize", 13, {RandomFloats({10}, 3), Tensor(), Floats({1}, {0.7f})}).count() ==
        7);
  const Dim n = Dim::Symbol("n", 0);
  const Fact x(kFloat32, {n, n, n});
  const Fact none;
  const Fact scales = Fact::Constant(Floats({3}, {1, 2, 0.5}));
  const Fact* const inputs[] = {&x, &none, &scales};
  CHECK(Resize({}).Infer(Inputs(inputs))[0].dims() == Dims{n, n * 2, FloorDivide(n, 2)});
}

TEST_CASE("Resize names what is wrong with its operands") {
  const Tensor x = Floats({2}, {1, 2});
  const auto scaled = [&](float scale) {
    return RunOperator("Resize", 13, {x, Tensor(), Floats({1}, {scale})});
  };
  EXPECT_ERROR(scaled(0), "must be positive");
  EXPECT_ERROR(scaled(std::nanf("")), "must be positive");
  EXPECT_ERROR(scaled(1e30f), "would have");
  EXPECT_ERROR(RunOperator("Resize", 13, {x}), "exactly one");
  EXPECT_ERROR(Resized(x, {-1}), "negative");
  EXPECT_ERROR(Resized(x, {2, 2}), "2 sizes for 1 axes");
  EXPECT_ERROR(Resized(x, {2, 2}, {{"axes", Ints{0, -1}}}), "twice");
  EXPECT_ERROR(Resized(Tensor(kFloat32, {0}), {2}), "cannot grow");
}

}  // namespace
}  // namespace sanderling
