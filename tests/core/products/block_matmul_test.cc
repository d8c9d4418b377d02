#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

using enum ElementType;

struct Blocked {
  ElementType type;
  int64_t depth;
  int64_t columns;
  int64_t block_size;
  bool has_zero_points;
  int axis = 0;

  Expression Weights() const {
    const double low = IsSignedInteger(type) ? -(1 << (BitWidth(type) - 1)) : 0;
    const double high = low + (1 << BitWidth(type)) - 1;
    const Shape shape{depth, columns};
    Shape blocks = shape;
    blocks[axis] = (shape[axis] + block_size - 1) / block_size;
    Expressions inputs{RandomTensor(type, shape, 1, low, high),
                       RandomTensor(kFloat32, blocks, 2, 0, 1 / (high - low))};
    if (has_zero_points) inputs.emplace_back(RandomTensor(type, blocks, 3, low, high));
    return Operator("DequantizeLinear", inputs, {{"axis", axis}, {"block_size", block_size}});
  }
};

TEST_CASE("blocked weights stay packed, whatever their type and size") {
  for (const ElementType type : {kInt4, kUint4, kInt8, kUint8}) {
    for (const Blocked& b : {Blocked{type, 40, 3, 16, true}, Blocked{type, 70, 37, 32, false},
                             Blocked{type, 130, 8, 64, true}}) {
      const WrittenModel written =
          Write({Operator("MatMul", {FiniteInput({"n", b.depth}), b.Weights()})});
      const auto session = Load(written.model);
      const auto plain = Load(written.model, OptimizationLevel::kDisabled);
      REQUIRE(CountFirings(*session, "block-weights") == 1);
      CHECK(CountNodes(*session) == 1);
      for (const int64_t rows : {1, 5, 6}) {
        // Each activation may be off by half of 1/32767, and each weight is at most 1.
        const double error = (rows <= 5 ? 0.5 / 32767 : 1e-7) * static_cast<double>(b.depth);
        const Tensor a = RandomFloats({rows, b.depth}, 4);
        ExpectClose(Run(*session, {a})[0], Run(*plain, {a})[0], {1e-5, error});
      }
      const Tensor a = Tensor::Zeros(kFloat32, {2, b.depth});
      a.data<float>()[b.depth - 1] = NAN;
      const std::vector<double> results = NumbersOf(Run(*session, {a})[0]);
      CHECK((std::isnan(results.front()) && results.back() == 0));
    }
  }
}

TEST_CASE("a table of four bits is gathered from as it is stored") {
  for (const ElementType type : {kInt4, kUint4}) {
    const double low = type == kInt4 ? -8 : 0;
    const Tensors operands{RandomTensor(type, {300, 64}, 1, low, low + 15), Int64s({7, -1, 0}),
                           RandomFloats({300, 2}, 2)};
    const char* op_type = "com.microsoft.GatherBlockQuantized";
    const AttributeList attributes{{"block_size", 32}};
    ModelWriter model;
    const ValueNames inputs{model.Constant(operands[0]), model.InputLike(operands[1]),
                            model.Constant(operands[2])};
    model.Output(model.Add(op_type, inputs, attributes));
    const auto session = Load(model);
    CHECK(CountNodes(*session, "UnpackNibbles") == 1);
    CHECK(CountFirings(*Load(model, OptimizationLevel::kDisabled), "gather-before-unpacking") == 1);
    ModelWriter fed;
    ValueNames names;
    for (const Tensor& operand : operands) names.push_back(fed.InputLike(operand));
    fed.Output(fed.Add(op_type, names, attributes));
    ExpectEqual(Run(*session, {operands[1]})[0], Run(fed, operands)[0]);
  }
}

TEST_CASE("other blocks are dequantised to floats") {
  const auto product = [](const Blocked& b) {
    return Operator("MatMul", {FiniteInput({"n", b.depth}), b.Weights()});
  };
  ExpectFires("block-weights", product({kInt4, 32, 32, 16, true}));
  ExpectDeclines("block-weights", product({kInt4, 32, 32, 16, true, 1}));
  ExpectDeclines("block-weights", product({kInt4, 32, 32, 8, true}));
  ExpectDeclines("block-weights", product({kInt16, 32, 32, 16, true}));
}

}  // namespace
}  // namespace sanderling
