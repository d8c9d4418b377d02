// The fusions and the layout together, on pieces of real networks.
#include <catch2/catch_test_macros.hpp>
#include <limits>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

using enum ElementType;

Expression Weights(const Shape& shape, uint32_t seed = 1) { return RandomFloats(shape, seed); }

Expression Reshaped(const Expression& x, const Ints& sizes) {
  return Operator("Reshape", {x, Int64s(sizes)});
}

Expression Convolved(const Expression& x, int64_t channels = 4, uint32_t seed = 1) {
  return Operator("Conv", {x, Weights({channels, x.value().shape()[1], 1, 1}, seed)});
}

Expression Image() { return FiniteInput({"b", 4, "m", "n"}); }

TEST_CASE("Float16 norms that share their constants compute in float32") {
  const Expression scale = Numbers(kFloat16, {4}, {1, 0.5, 2, -1});
  const auto norm = [&](const Expression& x) {
    const Expression wide = As(kFloat32, x);
    return scale * As(kFloat16, wide / Of("Sqrt", Mean(Power(wide, 2)) + 1e-6));
  };
  ExpectFires("rms-norm",
              norm(norm(Input(Numbers(kFloat16, {1, 4}, {300, 300, -300, 300}), {1, 4}))), 2);
}

TEST_CASE("A batch norm goes into a transposed convolution") {
  for (const int groups : {1, 4}) {
    const Expression weights = Weights({4, groups == 1 ? 4 : 1, 2, 2});
    ExpectFires(
        "scale-into-weights",
        Operator("ConvTranspose", {Image(), weights}, {{"group", groups}}) * Weights({4, 1, 1}));
  }
}

TEST_CASE("A convolutional network transposes at its ends only") {
  const auto transposes = [](const Expression& middle, int firings = 1,
                             const char* rule = "sink-transpose") {
    return CountTransposes(*ExpectFires(rule, Convolved(middle, 3, 9), firings));
  };
  const Expression x = Image();
  const Expression y = Convolved(x);
  const Expression none;
  CHECK(transposes(y * Weights({4, 1, 1})) == 2);
  CHECK(transposes(Operator("Concat", {y, Convolved(x, 2, 2)}, {{"axis", 1}})) == 2);
  CHECK(transposes(Operator("Slice", {y, Int64s({1, 1}), Int64s({3, 9}), Int64s({1, -1})})) == 2);
  CHECK(transposes(Operator("Pad", {y, Int64s({0, 0, 1, 0, 0, 0, 0, 2})}, {{"mode", "edge"}})) ==
        2);
  CHECK(transposes(y * Of("Sigmoid", Mean(y, {2, 3})), 2) == 2);

  const char* past_sum = "sink-transpose-past-sum";
  const Tensor scales = Floats({4}, {1, 1, 2, 3});
  CHECK(transposes(Operator("Resize", {y, none, scales}, {{"mode", "linear"}}), 1, past_sum) == 2);
  CHECK(transposes(Operator("Softmax", {y}, {{"axis", 1}}), 1, past_sum) == 2);
  CHECK(transposes(Operator("InstanceNormalization", {y, Weights({4}), Weights({4})}), 1,
                   past_sum) == 2);

  const Expression fixed = Convolved(FiniteInput({1, 4, 3, 5}), 6);
  const Expression shuffled =
      Reshaped(Turned(Reshaped(fixed, {1, 2, 3, 3, 5}), {0, 2, 1, 3, 4}), {1, 6, 3, 5});
  CHECK(transposes(shuffled, 2) == 3);
  CHECK(CountTransposes(
            *ExpectFires("sink-transpose", Turned(Reshaped(y, {0, 4, -1}), {0, 2, 1}))) == 1);
  ExpectDeclines("sink-transpose", Reshaped(fixed, {1, -1}));
  ExpectDeclines("sink-transpose", Turned(FiniteInput({2, 3}), {1, 0}) + FiniteInput({3, 2}));
}

TEST_CASE("Two operands do not pass a Transpose back and forth") {
  const auto convolved = [](const Expression& x) {
    return Operator("Conv", {x, Weights({4, 4, 1})});
  };
  const Expression signal = convolved(FiniteInput({"b", 4, "n"}));
  for (const Expression& other : {FiniteInput({"b", 1, "n"}), FiniteInput({"b", 4, "n"})}) {
    const auto session = ExpectFires("sink-transpose", convolved(Of("Relu", other * signal)), 2);
    CHECK(CountTransposes(*session) == 3);
  }
  ExpectDeclines("sink-transpose", Turned(FiniteInput({2, 3, 3}), {0, 2, 1}) + FiniteInput({3, 3}));
}

TEST_CASE("Attention is right at any size and under any mask") {
  const auto attend = [](const Expression& scores, const Expression& value, int axis = -1) {
    return Product(Operator("Softmax", {scores}, {{"axis", axis}}), value);
  };
  const auto draw = [](const Shape& shape, uint32_t seed) {
    return Input(RandomFloats(shape, seed), DeclaredShape(shape.begin(), shape.end()));
  };
  for (const int64_t queries : {1, 3, 29}) {
    for (const int64_t keys : {1, 13}) {
      const Expression q = Turned(draw({2, queries, 4, 5}, 1), {0, 2, 1, 3});
      const Expression v = Turned(draw({2, keys, 4, 9}, 3), {0, 2, 1, 3});
      const Expression scores = Product(q * 0.7, Turned(draw({2, keys, 4, 5}, 2), {0, 2, 3, 1}));
      const Expression masked = scores / 3 + draw({2, 1, 1, keys}, 4);
      const auto session = ExpectFires("attention", Turned(attend(masked, v), {0, 2, 1, 3}));
      if (queries > 1 && keys > 1) CHECK(CountNodes(*session) == 1);
      ExpectFires("attention", attend(Product(draw({3, queries, 5}, 1), draw({3, 5, keys}, 2)),
                                      draw({1, keys, 2}, 3)));
    }
  }

  const Expression scores = Product(draw({1, 4, 6, 5}, 1), draw({1, 4, 5, 6}, 2));
  const Expression v = draw({1, 4, 6, 3}, 3);
  const Expression keep = Input(RandomTensor(kBool, {6, 1}, 4, 0, 1), {6, 1});
  const auto filled = [&](double fill) {
    return Operator("Where", {keep, scores, Number(kFloat32, fill)});
  };
  ExpectFires("attention", attend(filled(std::numeric_limits<float>::lowest()), v));
  ExpectFires("attention", attend(scores + draw({3, 1, 6, 6}, 5), v));
  ExpectDeclines("attention", attend(filled(-1), v));
  ExpectDeclines("attention", attend(scores, v, 2));
  ExpectDeclines("attention", {attend(scores, v), scores});

  const Expression weights = Of("Softmax", filled(-std::numeric_limits<double>::infinity()));
  ExpectFires("attention", Product(weights, v));
  ExpectFires("attention",
              Product(Operator("Where", {Of("IsNaN", weights), Number(kFloat32, 0), weights}), v));

  const Expression shared = Operator("Expand", {draw({1, 2, 1, 6, 3}, 3), Int64s({1, 2, 2, 6, 3})});
  CHECK(CountNodes(
            *ExpectFires("operand-into-attention", attend(scores, Reshaped(shared, {1, 4, 6, 3}))),
            "Expand") == 0);
}

}  // namespace
}  // namespace sanderling
