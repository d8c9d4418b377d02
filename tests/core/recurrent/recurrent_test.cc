#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "ops/elementwise/cast.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

constexpr Tolerance kClose{1e-4, 1e-5};

struct Layer {
  std::string op;
  int64_t gates;
  size_t outputs;
  AttributeList attributes;
};

const std::vector<Layer> kLayers = {{"RNN", 1, 2, {}},
                                    {"GRU", 3, 2, {}},
                                    {"GRU", 3, 2, {{"linear_before_reset", 1}}},
                                    {"LSTM", 4, 3, {}}};

Tensors Operands(const Layer& layer, const Shape& x, int64_t directions, int64_t hidden) {
  const int64_t rows = layer.gates * hidden;
  return {RandomFloats(x, 1), RandomFloats({directions, rows, x[2]}, 2),
          RandomFloats({directions, rows, hidden}, 3), RandomFloats({directions, 2 * rows}, 4)};
}

Tensors RunLayer(const Layer& layer, const Tensors& inputs, AttributeList attributes = {}) {
  attributes.insert(attributes.end(), layer.attributes.begin(), layer.attributes.end());
  return RunOperator(layer.op, 22, inputs, attributes, layer.outputs);
}

Tensor Permuted(const Tensor& x, const Ints& permutation) {
  return RunOperator("Transpose", 21, {x}, {{"perm", permutation}});
}

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

TEST_CASE("float32 layers agree with float64 ones at sizes that fill no vector") {
  const int64_t hidden = GENERATE(1, 4, 7, 13);
  for (const Layer& layer : kLayers) {
    CAPTURE(layer.op, hidden);
    const Tensors narrow = Operands(layer, {4, 3, 5}, 2, hidden);
    Tensors wide;
    for (const Tensor& input : narrow) wide.push_back(Convert(input, ElementType::kFloat64));
    const Tensors actual = RunLayer(layer, narrow, {{"direction", "bidirectional"}});
    const Tensors expected = RunLayer(layer, wide, {{"direction", "bidirectional"}});
    for (size_t i = 0; i < layer.outputs; ++i) {
      ExpectClose(actual[i], Convert(expected[i], ElementType::kFloat32), kClose);
    }
  }
}

TEST_CASE("a batch-first layer is the usual one between transpositions") {
  for (const Layer& layer : kLayers) {
    Tensors inputs = Operands(layer, {3, 3, 2}, 2, 5);
    inputs.push_back(TensorOf<int32_t>({3}, {2, 3, 0}));
    inputs.push_back(RandomFloats({2, 3, 5}, 5));
    const Tensors usual = RunLayer(layer, inputs, {{"direction", "bidirectional"}});
    for (const size_t i : {0, 5}) inputs[i] = Permuted(inputs[i], {1, 0, 2});
    const Tensors turned = RunLayer(layer, inputs, {{"direction", "bidirectional"}, {"layout", 1}});
    ExpectEqual(turned[0], Permuted(usual[0], {2, 0, 1, 3}));
    ExpectEqual(turned.back(), Permuted(usual.back(), {1, 0, 2}));
  }
}

TEST_CASE("each direction has its own weights and first state") {
  for (const Layer& layer : kLayers) {
    Tensors inputs = Operands(layer, {3, 2, 2}, 2, 3);
    inputs.emplace_back();
    while (inputs.size() < 4 + layer.outputs)
      inputs.push_back(RandomFloats({2, 2, 3}, inputs.size()));
    const Tensor both = RunLayer(layer, inputs, {{"direction", "bidirectional"}})[1];
    for (size_t i = 1; i < inputs.size(); ++i) {
      if (i == 4) continue;
      Shape shape = inputs[i].shape();
      shape[0] = 1;
      inputs[i] = inputs[i].Row(1).Clone().Reshaped(shape);
    }
    ExpectEqual(RunLayer(layer, inputs, {{"direction", "reverse"}})[1].Row(0), both.Row(1));
  }
}

TEST_CASE("a short sequence stops at its length in either direction") {
  const char* direction = GENERATE("forward", "reverse");
  for (const Layer& layer : kLayers) {
    Tensors inputs = Operands(layer, {3, 1, 2}, 1, 3);
    inputs.push_back(TensorOf<int32_t>({1}, {2}));
    const Tensors padded = RunLayer(layer, inputs, {{"direction", direction}});
    inputs[0] = Tensor::Copy(ElementType::kFloat32, {2, 1, 2}, inputs[0].data());
    ExpectEqual(padded[1], RunLayer(layer, inputs, {{"direction", direction}})[1]);
    ExpectEqual(padded[0].Row(2), Floats({1, 1, 3}, {0, 0, 0}));
  }
}

TEST_CASE("an LSTM step with peepholes, a clip and coupled gates follows the equations") {
  const Tensors inputs{Floats({1, 1, 1}, {1}),
                       Floats({1, 4, 1}, {0.25, -0.5, 9, 3}),
                       Floats({1, 4, 1}, {0, 0, 0, 0}),
                       {},
                       {},
                       {},
                       Floats({1, 1, 1}, {2}),
                       Floats({1, 3}, {0.125, 0.5, 7})};
  const double input = Logistic(0.25 + 0.125 * 2);
  const double memory = (1 - input) * 2 + input * std::tanh(1.0);
  const double state = Logistic(-0.5 + 0.5 * memory) * std::tanh(memory);
  const Tensors out = RunOperator("LSTM", 7, inputs, {{"clip", 1.0}, {"input_forget", 1}}, 3);
  ExpectClose(out[1], Numbers(ElementType::kFloat32, {1, 1, 1}, {state}));
  ExpectClose(out[2], Numbers(ElementType::kFloat32, {1, 1, 1}, {memory}));
}

TEST_CASE("alphas and betas go to the activations that take them") {
  const Tensors inputs{Floats({1, 1, 1}, {-2}), Floats({2, 1, 1}, {1, 1}),
                       Floats({2, 1, 1}, {0, 0})};
  const Tensor y =
      RunOperator("RNN", 14, inputs,
                  {{"direction", "bidirectional"},
                   {"activations", std::vector<std::string>{"LeakyRelu", "ScaledTanh"}},
                   {"activation_alpha", std::vector<float>{0.25, 3}},
                   {"activation_beta", std::vector<float>{0.5}}});
  ExpectClose(y, Numbers(ElementType::kFloat32, {1, 2, 1, 1}, {-0.5, 3 * std::tanh(-1.0)}));
}

TEST_CASE("a layer without steps gives its first state") {
  Tensors inputs = Operands(kLayers[1], {0, 2, 3}, 1, 2);
  inputs.emplace_back();
  inputs.push_back(RandomFloats({1, 2, 2}, 9));
  ExpectEqual(RunLayer(kLayers[1], inputs)[1], inputs[5]);
}

TEST_CASE("a layer names what does not fit") {
  const Layer& lstm = kLayers[3];
  Tensors inputs = Operands(lstm, {2, 1, 3}, 1, 2);
  EXPECT_ERROR(RunLayer(lstm, inputs, {{"hidden_size", 3}}), "W must have the shape [1,12,3]");
  EXPECT_ERROR(RunLayer(lstm, inputs, {{"activations", std::vector<std::string>{"Tanh"}}}),
               "must name 3 functions");
  inputs.push_back(TensorOf<int32_t>({1}, {3}));
  EXPECT_ERROR(RunLayer(lstm, inputs), "has the length 3, but X has 2 steps");
  inputs[0] = RandomFloats({2, 1, 4}, 1);
  EXPECT_ERROR(RunLayer(lstm, inputs), "X has 4 features but W expects 3");
}

}  // namespace

}  // namespace sanderling
