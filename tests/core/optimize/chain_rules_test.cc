#include <catch2/catch_test_macros.hpp>
#include <random>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

TEST_CASE("A diamond of element-wise nodes becomes one chain") {
  const Expression x = Input<float>({70, 90});
  const Expression sum = x + FiniteInput({90});
  CHECK(CountNodes(*ExpectFires("elementwise-chain", Of("Tanh", sum) - sum * x, 3)) == 1);
}

TEST_CASE("A chain leaves out what is needed elsewhere, smaller, or of another type") {
  const Expression inner = Of("Exp", Input<float>({4, 5}));
  const Expression y = FiniteInput({4, 5});
  ExpectFires("elementwise-chain", inner + y);
  ExpectFires("elementwise-chain", InBranch(inner + y));
  ExpectDeclines("elementwise-chain", {inner + y, inner});
  ExpectDeclines("elementwise-chain", {inner + y, InBranch(inner)});
  ExpectDeclines("elementwise-chain", Of("Exp", Input<float>({5})) + y);
  ExpectDeclines("elementwise-chain", Of("Exp", Input<double>({4, 5})) + 2);
  ExpectDeclines("elementwise-chain", Of("IsNaN", inner));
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
    ExpectEqual(Run(model, inputs, OptimizationLevel::kBasic)[0],
                Run(model, inputs, OptimizationLevel::kDisabled)[0]);
  }
}

}  // namespace
}  // namespace sanderling
