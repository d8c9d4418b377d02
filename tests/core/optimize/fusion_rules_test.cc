#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <numbers>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

using enum ElementType;

Expression Rows() { return FiniteInput({"m", 8}); }
Expression Image() { return FiniteInput({"b", 4, "n", 4}); }
Expression Weights(const Shape& shape) { return RandomFloats(shape, shape.Count()); }
Expression Clipped(const Expression& x, double low, double high) {
  return Operator("Clip", {x, Number(x.type(), low), Number(x.type(), high)});
}
Expression Convolved(const Expression& x) {
  return Operator("Conv", {x, Weights({4, 4, 1, 1}), Weights({4})});
}

TEST_CASE("Spelled-out activations become one function") {
  const Expression x = Input<float>({2, "n"});
  const Expression gate = Of("Sigmoid", x);
  ExpectFires("swish", gate * x);
  ExpectFires("swish", InBranch(x * Of("Sigmoid", 1.702 * x)));
  ExpectDeclines("swish", gate * Input<float>({2, "n"}));
  ExpectDeclines("swish", x * Of("Sigmoid", x * Floats({2, 1}, {1, 2})));
  ExpectDeclines("swish", {gate * x, gate});
  ExpectDeclines("swish", {gate * x, InBranch(gate)});

  ExpectFires("hard-sigmoid", Clipped(x + 3, 0, 6) / 6);
  ExpectDeclines("hard-sigmoid", Clipped(x + 3, 0, 5) / 6);
  ExpectDeclines("hard-sigmoid", Clipped(x + 3, 0, 6) / Floats({1, 1, 1}, {6}));
  ExpectFires("hard-swish", x * Clipped(x + 3, 0, 6) / 6);
  ExpectFires("hard-swish", x * (Clipped(x + 3, 0, 6) / 6));
  ExpectDeclines("hard-swish", x * Of("HardSigmoid", x));

  const auto gelu = [](const Expression& y, double divisor) {
    return y * (Of("Erf", y / divisor) + 1) * 0.5;
  };
  ExpectFires("gelu", gelu(x, std::numbers::sqrt2));
  ExpectDeclines("gelu", gelu(x, 1.41));
  ExpectDeclines("gelu", gelu(Input<double>({"n"}), std::numbers::sqrt2));
  const auto tanh_gelu = [&](double cubic) {
    return 0.5 * x * (1 + Of("Tanh", 0.7978845608 * (x + cubic * Power(x, 3))));
  };
  ExpectFires("tanh-gelu", tanh_gelu(0.044715));
  ExpectDeclines("tanh-gelu", tanh_gelu(0.045));

  ExpectFires("mish", x * Of("Tanh", Of("Softplus", x)));
  ExpectDeclines("mish", x * Of("Tanh", Of("Softplus", x + 1)));
  const Expression soft = Of("Softplus", x);
  ExpectDeclines("mish", {x * Of("Tanh", soft), soft});
}

TEST_CASE("A spelled-out softmax becomes one node") {
  const auto along = [](const char* op, const Expression& y, const Ints& axes) {
    return Operator(op, {y, Int64s(axes)});
  };
  const Expression x = FiniteInput({"n", 7});
  const auto softmax = [&](const Expression& shift, const Ints& axes) {
    const Expression terms = Of("Exp", x - shift);
    return terms / along("ReduceSum", terms, axes);
  };
  const Expression largest = along("ReduceMax", x, {-1});
  CHECK(CountNodes(*ExpectFires("softmax", softmax(largest, {1}))) == 1);
  const Expression shifted = x - largest;
  ExpectFires("softmax", shifted - Of("Log", along("ReduceSum", Of("Exp", shifted), {-1})));
  ExpectDeclines("softmax", shifted - Of("Log", along("ReduceMean", Of("Exp", shifted), {-1})));
  ExpectDeclines("softmax", softmax(largest, {0}));
  ExpectDeclines("softmax", softmax(along("ReduceMin", x, {1}), {1}));
  ExpectDeclines("softmax", softmax(along("ReduceMax", x, {0, 1}), {0, 1}));
}

TEST_CASE("Spelled-out normalisations become one node") {
  const auto normed = [](const Expression& y, const Ints& axes = {-1}) {
    return y / Of("Sqrt", Mean(Power(y, 2), axes) + 1e-5);
  };
  const Expression x = Rows();
  const Expression square = FiniteInput({8, 8});
  ExpectFires("rms-norm", normed(x));
  ExpectFires("rms-norm", normed(Input<float>({"n", 2})));
  ExpectFires("rms-norm", x * (1 / Of("Sqrt", Mean(x * x, {0, 1}) + 0.5)));
  ExpectDeclines("rms-norm", normed(square, {0}));
  ExpectDeclines("rms-norm", square / Of("Sqrt", Mean(square * square, {-1}, 0) + 1e-5));
  ExpectDeclines("rms-norm", x / Of("Sqrt", Mean(x * x) + Floats({3, 1}, {1, 2, 3})));

  const Expression centered = x - Mean(x);
  const Expression layer = normed(centered) * Weights({8}) + Weights({1, 8});
  CHECK(CountNodes(*ExpectFires("layer-norm", layer)) == 1);
  ExpectDeclines("layer-norm", normed(x - Mean(x, {0, 1})));
  ExpectDeclines("layer-norm", {layer, centered});
  ExpectDeclines("layer-norm", {layer, InBranch(centered)});
  const Expression mean = Mean(x);
  const Expression factor = 1 / Of("Sqrt", Mean(Power(x - mean, 2)) + 1e-3) * Weights({8});
  ExpectFires("layer-norm", x * factor + (Weights({1, 8}) - mean * factor));

  ExpectFires("scale-into-norm", normed(square) * Weights({8, 1}));
  ExpectDeclines("scale-into-norm", normed(x) * Weights({2, 1, 8}));
  ExpectDeclines("scale-into-norm", (normed(x) + Weights({8})) * Weights({8}));
  ExpectFires("bias-into-norm", normed(x) + 2);
  ExpectDeclines("bias-into-norm", normed(x) + Weights({2, 1, 8}));
}

TEST_CASE("Attention becomes one node") {
  const auto heads = [](double scale) { return Of("Tanh", FiniteInput({2, "n", 3, 4}) * scale); };
  const Expression q = Turned(heads(2), {0, 2, 1, 3});
  const Expression k = Turned(heads(-1), {0, 2, 3, 1});
  const Expression v = Turned(heads(3), {0, 2, 1, 3});
  const Expression scores = Product(q, k) / 2;
  const Expression weights = Of("Softmax", scores + FiniteInput({2, 1, 1, "n"}));
  const Expression attention = Product(weights, v);
  CHECK(CountNodes(*ExpectFires("attention", attention), "Transpose") == 0);
  // A row that is masked throughout is NaN, fused or not.
  ExpectFires("attention",
              Product(Of("Softmax", scores + Floats({2, 1, 1, 1}, {0, -INFINITY})), v));
  ExpectDeclines("attention", {attention, weights});
  ExpectDeclines("attention", {attention, InBranch(scores)});
  ExpectDeclines("attention", Product(Operator("Softmax", {scores}, {{"axis", 2}}), v));
  ExpectDeclines("attention", Product(Of("LogSoftmax", scores), v));

  ExpectFires("operand-into-attention", attention);
  const Expression plain = FiniteInput({1, 2, 4, 4});
  ExpectDeclines("operand-into-attention", Product(Of("Softmax", Product(plain, plain)), plain));
  ExpectFires("transpose-into-attention", Turned(attention, {0, 2, 1, 3}));
  ExpectFires("transpose-into-attention", Turned(attention, {2, 0, 1, 3}));
  ExpectDeclines("transpose-into-attention", Turned(attention, {0, 1, 3, 2}));
  ExpectDeclines("transpose-into-attention", {Turned(attention, {0, 2, 1, 3}), attention});
}

TEST_CASE("Only a cache that attention reads and the caller gets back grows in place") {
  const Expression token = FiniteInput({1, 2, 3, 4});
  const auto joined = [](const Expressions& parts, int axis) {
    return Operator("Concat", parts, {{"axis", axis}});
  };
  const auto attend = [&](const Expression& cache) {
    return Product(Of("Softmax", Product(token, Turned(cache, {0, 1, 3, 2}))), cache);
  };
  const Expression past = FiniteInput({1, 2, "n", 4});
  const Expression cache = joined({past, token}, 2);
  ExpectFires("grow-cache-in-place", {attend(cache), Of("Neg", cache), cache});
  ExpectDeclines("grow-cache-in-place", attend(cache));
  ExpectDeclines("grow-cache-in-place", {Of("Neg", cache), cache});
  const Expression batches = joined({token, token}, 0);
  ExpectDeclines("grow-cache-in-place", {attend(batches), batches});
  const Expression three_parts = joined({past, token, token}, 2);
  ExpectDeclines("grow-cache-in-place", {attend(three_parts), three_parts});
}

TEST_CASE("Transposes sink until they cancel") {
  const Expression x = Convolved(Image());
  const auto transposes = [](const Expression& between) {
    return CountTransposes(*Load(Write({Convolved(between)}).model));
  };
  CHECK(transposes(Of("Relu", x) + x) == 2);
  CHECK(transposes(Operator("Concat", {x, x * Weights({4, 1, 1})}, {{"axis", 2}})) == 2);
  CHECK(transposes(x * Of("Sigmoid", Mean(x, {2, 3}))) == 2);

  const Expression turned = Turned(Input<float>({3, "n"}), {1, 0});
  ExpectFires("sink-transpose", Of("Abs", turned));
  ExpectFires("sink-transpose", Of("Abs", Of("Transpose", Input<float>({3, "n"}))));
  ExpectFires("sink-transpose", turned - Floats({3}, {1, 2, 3}) * Input<float>({}));
  ExpectDeclines("sink-transpose", {Of("Abs", turned), turned});
  ExpectDeclines("sink-transpose", turned + Input<float>({"n", 3}));
  ExpectFires("sink-transpose-past-sum", Mean(x, {1}, 0));
  ExpectFires("sink-transpose-past-sum", Operator("Softmax", {x}, {{"axis", 1}}));
  ExpectDeclines("sink-transpose-past-sum", Operator("CumSum", {x, Number(kInt64, 1)}));
}

TEST_CASE("Constants for each channel go into weights and bias") {
  const Expression conv = Convolved(Image());
  const Expression product = Product(FiniteInput({4, 8}), Weights({8, 4}));
  ExpectFires("constant-into-bias", conv + Weights({4, 1, 1}));
  ExpectFires("constant-into-bias", product - 2);
  ExpectDeclines("constant-into-bias", conv + Weights({4}));
  ExpectDeclines("constant-into-bias", product + Weights({4, 1}));
  ExpectDeclines("constant-into-bias", {product + 2, product});
  ExpectDeclines("constant-into-bias", Of("Relu", product) + 2);

  ExpectFires("scale-into-weights", conv * Weights({4, 1, 1}));
  ExpectFires("scale-into-weights", product * Weights({4}));
  ExpectDeclines("scale-into-weights", product * Weights({4, 1}));
  ExpectDeclines("scale-into-weights", product * INFINITY);
  ExpectDeclines("scale-into-weights", {product * 2, InBranch(product)});
  ExpectDeclines("scale-into-weights", Product(Rows(), FiniteInput({8, 2})) * 2);

  const Expression stack = FiniteInput({4, 4, 4});
  ExpectFires("transpose-into-product", Product(stack, Turned(stack, {0, 2, 1})));
  ExpectDeclines("transpose-into-product", Product(stack, Turned(stack, {2, 0, 1})));
  ExpectDeclines("transpose-into-product", Product(stack, Turned(stack, {0, 1, 2})));
}

TEST_CASE("Vanishing parameters of dead channels become zero") {
  const Expression x = FiniteInput({1, 2, 3, 2});
  const auto conv = [&](float first, float second) {
    return Operator("Conv", {x, Floats({1, 2, 1, 1}, {first, second})});
  };
  ExpectFires("dead-channels", conv(0.5, 1e-40));
  ExpectFires("dead-channels", conv(-1e-33, 2));
  ExpectDeclines("dead-channels", conv(0.5, 0));
  ExpectDeclines("dead-channels", conv(0.5, 1e-25));
  ExpectDeclines("dead-channels", conv(1e-35, 1e-40));  // The model works at that scale.

  const Tensor channels = Floats({2}, {1e-40, 3});
  ExpectFires("dead-channels", x * channels);
  ExpectFires("dead-channels", Operator("PRelu", {x, channels}));
  ExpectDeclines("dead-channels", x + 1e-38);  // A guard against Log(0), perhaps.
  ExpectDeclines("dead-channels", Operator("Max", {x, channels}));
  ExpectDeclines("dead-channels", FiniteInput({2}) * channels);
}

TEST_CASE("Element-wise nodes become the epilogue of a product") {
  const Expression product = Product(Rows(), Weights({8, 3}));
  ExpectFires("function-into-epilogue", Of("Tanh", Clipped(product, -0.5, 0.5)), 2);
  ExpectFires("function-into-epilogue",
              Of("Relu", Product(Input<float>({"n", 1}), Weights({1, 3}))));
  ExpectDeclines("function-into-epilogue", Of("IsNaN", product));
  ExpectDeclines("function-into-epilogue", {Of("Relu", product), product});
  ExpectDeclines("function-into-epilogue", {Of("Relu", product), InBranch(product)});

  const Expression x = FiniteInput({"m", 3});
  ExpectFires("operand-into-epilogue", x - Product(x, Weights({3, 3})));
  ExpectFires("operand-into-epilogue", product / FiniteInput({3}));
  ExpectDeclines("operand-into-epilogue", product + Weights({3, 1}));
  ExpectDeclines("operand-into-epilogue", product + FiniteInput({2, 1, 3}));
  // Each axis named "m" may yet arrive as 1.
  ExpectDeclines("operand-into-epilogue", product + x);
}

TEST_CASE("Branches share what they make of one weight") {
  ModelWriter model;
  const ValueName x = model.Input(kFloat32, {1, 512});
  const ValueName weights = model.Constant(RandomFloats({512, 512}, 1));
  const auto branch = [&](const char* activation) {
    GraphWriter body = model.Subgraph();
    body.Output(body.Add(activation, {body.Add("MatMul", {x, body.Add("Neg", {weights})})}));
    return body;
  };
  const ValueName condition = model.Input(kBool, {});
  for (int i = 0; i < 2; ++i) {
    model.Output(model.Add("If", {condition},
                           {{"then_branch", branch("Relu")}, {"else_branch", branch("Tanh")}}));
  }

  // The weight, its negation and one packed copy fit; four packed copies would not.
  const std::string bytes = model.Bytes();
  Loader loader({.memory_limit = 3'500'000});
  loader.Append(std::as_bytes(std::span(bytes)));
  loader.Finish();
  const auto session = loader.CreateSession();
  CHECK(CountNodes(*session, "Neg") == 0);
}

}  // namespace
}  // namespace sanderling
