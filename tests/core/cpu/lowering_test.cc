#include <catch2/catch_test_macros.hpp>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

using enum ElementType;
using enum OptimizationLevel;

Expression Rows() { return FiniteInput({"m", 40}); }
Expression Image() { return FiniteInput({"b", 4, "n", 4}); }
Expression Weights(const Shape& shape) { return RandomFloats(shape, shape.Count()); }

// Whatever leads to the weights is gone, and `rule` has packed them.
void ExpectPacked(std::string_view rule, const ModelWriter& model, int nodes = 1) {
  for (const OptimizationLevel level : {kDisabled, kBasic, kAll}) {
    const auto session = Load(model, level);
    INFO(session->Explain());
    CHECK(CountFirings(*session, rule) == 1);
    CHECK(CountNodes(*session) == nodes);
  }
}

void ExpectPacked(std::string_view rule, const Expression& result, int nodes = 1) {
  ExpectFires(rule, result);
  ExpectPacked(rule, Write({result}).model, nodes);
}

TEST_CASE("Constant weights are packed at every level") {
  ExpectPacked("pack-matrix", Product(Rows(), Weights({40, 50})));
  ExpectPacked("pack-filter", Operator("Conv", {Image(), Weights({40, 4, 3, 3})}), 3);
  ExpectPacked("pack-bytes",
               Operator("MatMulInteger",
                        {Input<uint8_t>({"n", 40}), RandomTensor(kInt8, {40, 90}, 1, -128, 127)}));

  ModelWriter blocks;
  const ValueNames operands{blocks.Input(kFloat32, {"n", 64}),
                            blocks.Constant(RandomTensor(kUint8, {24, 2, 16}, 1, 0, 255)),
                            blocks.Constant(RandomFloats({48}, 2))};
  blocks.Output(blocks.Add("com.microsoft.MatMulNBits", operands,
                           {{"K", 64}, {"N", 24}, {"block_size", 32}}));
  ExpectPacked("pack-blocks", blocks);

  ModelWriter recurrent;
  const ValueNames inputs{recurrent.Input(kFloat32, {"n", 1, 20}),
                          recurrent.Constant(RandomFloats({1, 30, 20}, 1)),
                          recurrent.Constant(RandomFloats({1, 30, 10}, 2))};
  recurrent.Output(recurrent.Add("GRU", inputs, {{"hidden_size", 10}}));
  ExpectPacked("pack-gates", recurrent);
}

TEST_CASE("Weights that a run is fed are left to the general kernels") {
  ExpectDeclines("pack-matrix", Product(Rows(), FiniteInput({40, 3})));
  ExpectDeclines("pack-filter", Operator("Conv", {Image(), FiniteInput({2, 4, 1, 1})}));
  ExpectDeclines("pack-bytes",
                 Operator("MatMulInteger", {Input<uint8_t>({"n", 40}), Input<int8_t>({40, 90})}));
}

TEST_CASE("Weights that follow from constants are computed once") {
  const Expression halves = RandomTensor(kFloat16, {50, 40}, 1, -1, 1);
  ExpectPacked("pack-matrix", Product(Rows(), Turned(As(kFloat32, halves), {1, 0}) * 2));
}

TEST_CASE("Quantised weights too large to fold are read as they are") {
  for (const ElementType type : {kInt8, kUint8}) {
    const double low = type == kInt8 ? -128 : 0;
    const Tensors operands{RandomTensor(type, {1100, 2000}, 1, low, low + 255),
                           RandomTensor(kFloat32, {2000}, 2, 0.001, 0.002),
                           RandomTensor(type, {2000}, 3, low + 120, low + 135)};
    const auto write = [&](bool is_constant) {
      ModelWriter model;
      const ValueName x = model.Input(kFloat32, {"n", 1100});
      ValueNames names;
      for (const Tensor& operand : operands) {
        names.push_back(is_constant ? model.Constant(operand) : model.InputLike(operand));
      }
      model.Output(model.Add("MatMul", {x, model.Add("DequantizeLinear", names, {{"axis", 1}})}));
      return model;
    };
    const Tensor x = RandomFloats({2, 1100}, 4);
    const Tensor expected = Run(write(false), {x, operands[0], operands[1], operands[2]})[0];
    for (const OptimizationLevel level : {kDisabled, kAll}) {
      const auto session = Load(write(true), level);
      CHECK((CountNodes(*session) == 1 && CountNodes(*session, "BlockMatMul") == 1));
      ExpectClose(Run(*session, {x})[0], expected,
                  level == kAll ? Tolerance{0, 5e-4} : Tolerance{0, 0});
    }
  }
}

TEST_CASE("A state that a Loop only passes on is a constant of its body") {
  const Tensor weights = RandomFloats({20, 20}, 1);
  const auto write = [&](bool passes_on) {
    ModelWriter model;
    const ValueNames inputs{model.Constant(Int64s({}, {2})), "", model.Input(kFloat32, {3, 20}),
                            model.Constant(weights)};
    GraphWriter body = model.Subgraph();
    body.Input(kInt64, {});
    const ValueName condition = body.Input(kBool, {});
    const ValueName x = body.UnrankedInput(kFloat32);
    const ValueName w = body.UnrankedInput(kFloat32);
    body.Output(condition);
    body.Output(body.Add("MatMul", {x, w}));
    body.Output(body.Add(passes_on ? "Identity" : "Abs", {w}));
    for (const ValueName& name : model.AddNode("Loop", inputs, {{"body", body}}, 2)) {
      model.Output(name);
    }
    return model;
  };
  ExpectPacked("pack-matrix", write(true), 2);
  CHECK(CountFirings(*Load(write(false)), "pack-matrix") == 0);

  const Expression x = FiniteInput({3, 20});
  const Tensors results = Run(write(true), {x.value()});
  ExpectClose(results[0], Product(Product(x, weights), weights).value(), {1e-5, 1e-5});
  ExpectEqual(results[1], weights);
}

}  // namespace
}  // namespace sanderling
