#include <catch2/catch_test_macros.hpp>
#include <random>

#include "support/run_model.h"

namespace sanderling {
namespace {

// Checks that fusing changes no bit, and gives the number of nodes that are left.
int NodesAfterFusing(const ModelWriter& model, const Tensors& inputs) {
  const auto session = Load(model, OptimizationLevel::kBasic);
  const Tensors fused = Run(*session, inputs);
  const Tensors expected = Run(model, inputs, OptimizationLevel::kDisabled);
  for (size_t i = 0; i < expected.size(); ++i) ExpectEqual(fused[i], expected[i]);
  return CountNodes(*session);
}

TEST_CASE("A diamond of element-wise nodes becomes one chain") {
  const Tensors inputs = {RandomFloats({70, 90}, 1), RandomFloats({90}, 2)};
  ModelWriter model;
  const ValueName x = model.InputLike(inputs[0]);
  const ValueName sum = model.Add("Add", {x, model.InputLike(inputs[1])});
  model.Output(model.Add("Sub", {model.Add("Tanh", {sum}), model.Add("Mul", {sum, x})}));
  CHECK(NodesAfterFusing(model, inputs) == 1);
}

TEST_CASE("A chain leaves out what is needed elsewhere, smaller, or of another type") {
  const auto nodes = [](ElementType type, const Shape& shape, bool is_output) {
    const Tensors inputs = {RandomTensor(type, shape, 1, -1, 1),
                            RandomTensor(type, {4, 5}, 2, -1, 1)};
    ModelWriter model;
    const ValueName inner = model.Add("Exp", {model.InputLike(inputs[0])});
    model.Output(model.Add("Add", {inner, model.InputLike(inputs[1])}));
    if (is_output) model.Output(inner);
    return NodesAfterFusing(model, inputs);
  };
  CHECK(nodes(ElementType::kFloat32, {4, 5}, false) == 1);
  CHECK(nodes(ElementType::kFloat32, {4, 5}, true) == 2);
  CHECK(nodes(ElementType::kFloat32, {5}, false) == 2);
  CHECK(nodes(ElementType::kFloat64, {4, 5}, false) == 2);
}

// The ranks are hidden, so that chains take in values that turn out to broadcast.
TEST_CASE("Random graphs of element-wise nodes keep their bits") {
  const char* const unary[] = {"Tanh", "Neg", "Sigmoid", "LeakyRelu"};
  const char* const binary[] = {"Add", "Sub", "Mul", "Max"};
  const Shape full_shapes[] = {{2, 3, 4}, {2, 700, 3}, {1, 2, 2500}};
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    ModelWriter model;
    Tensors inputs;
    ValueNames values;
    for (int i = 0; i < 2 + round / 3; ++i) {
      Shape shape = full_shapes[round % 3];
      for (int64_t& size : shape) size = random() % 3 == 0 ? 1 : size;
      inputs.push_back(RandomFloats(shape, random()));
      values.push_back(model.UnrankedInput(ElementType::kFloat32));
    }
    const auto any = [&] { return values[random() % values.size()]; };
    for (int i = 0; i < 2 + round; ++i) {
      values.push_back(random() % 3 == 0 ? model.Add(unary[random() % 4], {any()})
                                         : model.Add(binary[random() % 4], {values.back(), any()}));
    }
    model.Output(values.back());
    INFO(round);
    NodesAfterFusing(model, inputs);
  }
}

}  // namespace
}  // namespace sanderling
