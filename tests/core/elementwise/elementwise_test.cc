#include "ops/elementwise/elementwise.h"

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "graph/evaluate.h"
#include "ops/elementwise/cast.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr ElementType kIntegerTypes[] = {kInt8,  kUint8,  kInt16, kUint16,
                                         kInt32, kUint32, kInt64, kUint64};

Tensor Applied(BinaryKind kind, const Tensor& a, const Tensor& b) {
  return Evaluate(Binary(kind), {a, b})[0].tensor();
}

// The elements of `x` once it is broadcast to `shape`.
std::vector<double> Spread(const Tensor& x, const Shape& shape) {
  const std::vector<double> values = NumbersOf(x);
  const Shape strides = shape.Strides();
  const Shape own_strides = x.shape().Strides();
  const size_t missing = shape.size() - x.rank();
  std::vector<double> spread(shape.Count());
  for (size_t i = 0; i < spread.size(); ++i) {
    size_t source = 0;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      source += i / strides[missing + axis] % x.shape()[axis] * own_strides[axis];
    }
    spread[i] = values[source];
  }
  return spread;
}

// `shape` with some sizes made 1, and perhaps without its first axis.
Shape Thinned(const Shape& shape, std::mt19937& random) {
  Shape thinned;
  for (size_t axis = random() % 2; axis < shape.size(); ++axis) {
    thinned.push_back(random() % 3 == 0 ? 1 : shape[axis]);
  }
  return thinned;
}

TEST_CASE("Broadcasting agrees with a plain loop") {
  const Shape shapes[] = {{},       {1},        {1100},   {0, 3},         {5, 19},
                          {403, 3}, {2, 70, 5}, {3, 600}, {3, 2, 4, 2, 5}};
  constexpr ElementType kTypes[] = {kFloat32, kFloat64, kInt8, kInt16, kInt32, kInt64, kFloat16};
  std::mt19937 random(1);
  for (uint32_t round = 0; round < 189; ++round) {
    const Shape& full = shapes[round % std::size(shapes)];
    const ElementType type = kTypes[round % std::size(kTypes)];
    const auto operand = [&](ElementType of, double low, double high) {
      return Convert(RandomTensor(kInt32, Thinned(full, random), random(), low, high), of);
    };
    const Tensor a = operand(type, -60, 60);
    const Tensor b = operand(type, -60, 60);
    const Tensor condition = operand(kBool, 0, 1);
    INFO(Format("{}: {} {} {}", type, a.shape(), b.shape(), condition.shape()));

    const Tensor difference = Applied(BinaryKind::kSub, a, b);
    const Tensor greater = Applied(BinaryKind::kGreater, a, b);
    const Tensor chosen = Evaluate(Where(), {condition, a, b})[0].tensor();
    const Shape& shape = chosen.shape();
    const auto [as, bs, conditions] =
        std::array{Spread(a, shape), Spread(b, shape), Spread(condition, shape)};
    std::array<std::vector<double>, 3> expected;
    for (size_t i = 0; i < as.size(); ++i) {
      expected[0].push_back(as[i] - bs[i]);
      expected[1].push_back(as[i] > bs[i]);
      expected[2].push_back(conditions[i] != 0 ? as[i] : bs[i]);
    }
    CHECK(Spread(difference, shape) == expected[0]);
    CHECK(Spread(greater, shape) == expected[1]);
    CHECK(NumbersOf(chosen) == expected[2]);
  }
  EXPECT_ERROR(RunOperator("Add", 14, {RandomFloats({2, 3}, 1), RandomFloats({2}, 2)}),
               "broadcast");
}

TEST_CASE("Integer arithmetic is exact and wraps around") {
  constexpr int64_t kLarge = (int64_t{1} << 60) + 1;
  ExpectEqual(RunOperator("Div", 14, {Int64s({3 * kLarge, -7}), Int64s({3, 2})}),
              Int64s({kLarge, -3}));
  ExpectEqual(RunOperator("Add", 14, {Int64s({INT64_MAX}), Int64s({1})}), Int64s({INT64_MIN}));
  ExpectEqual(RunOperator("Mul", 14, {Tensor::Vector<int8_t>({100}), Tensor::Vector<int8_t>({3})}),
              Tensor::Vector<int8_t>({44}));
  ExpectEqual(RunOperator("Abs", 13, {Int64s({INT64_MIN, -kLarge})}), Int64s({INT64_MIN, kLarge}));
  ExpectEqual(RunOperator("Pow", 15, {Int64s({3, -1, 2, 1}), Int64s({39, -3, -1, -2})}),
              Int64s({4052555153018976267, -1, 0, 1}));
  ExpectEqual(RunOperator("Mod", 13, {Int64s({-7, 7, INT64_MIN}), Int64s({3, -3, -1})}),
              Int64s({2, -2, 0}));
  ExpectEqual(RunOperator("Mod", 13, {Int64s({-7, 7}), Int64s({3, -3})}, {{"fmod", 1}}),
              Int64s({-1, 1}));
}

TEST_CASE("Unsigned integers with their top bit set are large") {
  for (const ElementType type : {kUint8, kUint16, kUint32, kUint64}) {
    const Tensor largest = Convert(Int64s({-1}), type);
    const Tensor one = Numbers(type, {1}, {1});
    ExpectEqual(RunOperator("Max", 13, {largest, one}), largest);
    ExpectEqual(RunOperator("Less", 13, {one, largest}), TensorOf({1}, {true}));
    ExpectEqual(RunOperator("Div", 14, {one, largest}), Numbers(type, {1}, {0}));
    ExpectEqual(RunOperator("Sign", 13, {largest}), one);
  }
}

TEST_CASE("An integer division without a result is an error") {
  for (const ElementType type : kIntegerTypes) {
    const Tensor x = Numbers(type, {2}, {1, 0});
    EXPECT_ERROR(RunOperator("Div", 14, {x, x}), "divided by zero");
    EXPECT_ERROR(RunOperator("Mod", 13, {x, x}), "divided by zero");
    if (!IsSignedInteger(type)) continue;
    const Tensor lowest = Convert(Int64s({INT64_MIN >> (64 - BitWidth(type))}), type);
    EXPECT_ERROR(RunOperator("Div", 14, {lowest, Numbers(type, {}, {-1})}), "overflows");
  }
  EXPECT_ERROR(RunOperator("Pow", 15, {Int64s({0}), Int64s({-1})}), "divided by zero");
}

TEST_CASE("Min, Max and Clip pass NaN on") {
  for (const ElementType type : {kFloat32, kFloat64, kFloat16}) {
    const Tensor a = Numbers(type, {3}, {kNan, 1, 1});
    const Tensor b = Numbers(type, {3}, {2, kNan, 2});
    ExpectEqual(RunOperator("Min", 13, {a, b}), Numbers(type, {3}, {kNan, kNan, 1}));
    ExpectEqual(RunOperator("Max", 13, {a, b}), Numbers(type, {3}, {kNan, kNan, 2}));
    ExpectEqual(RunOperator("Clip", 6, {a}, {{"min", 5.0}, {"max", 3.0}}),
                Numbers(type, {3}, {kNan, 3, 3}));
  }
}

TEST_CASE("A bound of Clip is one number") {
  ExpectEqual(RunOperator("Clip", 13, {Floats({}, {5}), Tensor(), Floats({1}, {2})}),
              Floats({}, {2}));
  EXPECT_ERROR(RunOperator("Clip", 13, {Floats({2}, {5, 6}), Floats({2}, {1, 2})}), "one number");
}

TEST_CASE("Old opsets broadcast along an axis") {
  ModelWriter model(6);
  const ValueName x = model.Input(kFloat32, {"batch", 2, 2});
  const ValueName channels = model.Constant(Floats({2}, {10, 20}));
  model.Output(model.Add("Add", {x, channels}, {{"broadcast", 1}, {"axis", 1}}));
  model.Output(model.Add("Add", {x, channels}, {{"broadcast", 1}}));
  model.Output(model.Add("PRelu", {x, channels}));
  const Tensors out = Run(model, {Floats({1, 2, 2}, {-1, -2, -3, 4})});
  ExpectEqual(out[0], Floats({1, 2, 2}, {9, 8, 17, 24}));
  ExpectEqual(out[1], Floats({1, 2, 2}, {9, 18, 7, 24}));
  ExpectEqual(out[2], Floats({1, 2, 2}, {-10, -20, -60, 4}));
}

TEST_CASE("Functions of reals take the integers that their schemas allow") {
  ExpectEqual(RunOperator("Shrink", 9, {Tensor::Vector<int8_t>({-5, 1, 5})},
                          {{"bias", 1.5}, {"lambd", 1.5}}),
              Tensor::Vector<int8_t>({-3, 0, 3}));
  ExpectEqual(RunOperator("Erf", 9, {Tensor::Vector<int32_t>({-9, 0, 9})}),
              Tensor::Vector<int32_t>({-1, 0, 1}));
  ExpectEqual(RunOperator("Pow", 15,
                          {Tensor::Vector<int32_t>({16, 3}), Tensor::Vector<float>({0.5f, 2.f})}),
              Tensor::Vector<int32_t>({4, 9}));
}

TEST_CASE("Strings are compared and chosen by their text") {
  const Tensor a = Strings({3}, {"", "a", "b"});
  ExpectEqual(RunOperator("Equal", 19, {a, Tensor(kString, {})}),
              TensorOf({3}, {true, false, false}));
  ExpectEqual(RunOperator("Where", 16, {TensorOf({3}, {true, false, true}), a, Strings({}, {"c"})}),
              Strings({3}, {"", "c", "b"}));
}

// `x` rotated or shifted, one bit at a time.
uint64_t MovedBits(BinaryKind kind, ElementType type, uint64_t x, int64_t amount) {
  using enum BinaryKind;
  const int width = BitWidth(type);
  uint64_t moved = 0;
  for (int bit = 0; bit < width; ++bit) {
    int64_t source = kind == kShiftLeft || kind == kRotateLeft ? bit - amount : bit + amount;
    if (kind == kRotateLeft || kind == kRotateRight) source &= width - 1;
    if (IsSignedInteger(type)) source = std::min<int64_t>(source, width - 1);
    if (source >= 0 && source < width) moved |= ((x >> source) & 1) << bit;
  }
  return moved;
}

TEST_CASE("Shifts and rotations agree with moving single bits") {
  using enum BinaryKind;
  std::mt19937_64 random(5);
  for (const ElementType type : kIntegerTypes) {
    for (const BinaryKind kind : {kShiftLeft, kShiftRight, kRotateLeft, kRotateRight}) {
      // A square of operands whose amounts run along the rows, and then along the columns.
      const Ints amounts = {0,
                            1,
                            2,
                            3,
                            5,
                            7,
                            8,
                            9,
                            15,
                            16,
                            17,
                            31,
                            32,
                            33,
                            63,
                            64,
                            65,
                            127,
                            kind >= kRotateLeft ? -3 : 3};
      const int64_t side = std::ssize(amounts);
      for (const bool is_per_row : {false, true}) {
        Ints values;
        Ints expected;
        for (int64_t i = 0; i < side * side; ++i) {
          values.push_back(random());
          expected.push_back(
              MovedBits(kind, type, values[i], amounts[is_per_row ? i / side : i % side]));
        }
        INFO(Format("{} of {}", Name(kind), type));
        ExpectEqual(
            Applied(kind, Convert(Int64s({side, side}, values), type),
                    Convert(Int64s(is_per_row ? Shape{side, 1} : Shape{side}, amounts), type)),
            Convert(Int64s({side, side}, expected), type));
      }
    }
  }
}

TEST_CASE("CyclicShiftBits turns either way and takes only integers") {
  constexpr std::string_view kName = "ai.sanderling.CyclicShiftBits";
  const Tensors operands = {Tensor::Vector<int8_t>({-127}), Tensor::Vector<int8_t>({1, -1})};
  ExpectEqual(RunOperator(kName, 1, operands), Tensor::Vector<int8_t>({3, -64}));
  ExpectEqual(RunOperator(kName, 1, operands, {{"direction", "RIGHT"}}),
              Tensor::Vector<int8_t>({-64, 3}));
  EXPECT_ERROR(RunOperator(kName, 1, operands, {{"direction", "UP"}}), "UP");
  EXPECT_ERROR(RunOperator(kName, 1, {Tensor::Vector<float>({1.f}), Tensor::Vector<float>({1.f})}),
               "float32");
  EXPECT_ERROR(RunOperator(kName, 1, {TensorOf({1}, {true}), TensorOf({1}, {true})}), "bool");
  EXPECT_ERROR(RunOperator(kName, 1, {Tensor::Vector<int32_t>({1}), Int64s({1})}), "one type");
}

TEST_CASE("Arithmetic on shapes stays symbolic") {
  using enum BinaryKind;
  const Dim n = Dim::Symbol("n", 0);
  Graph graph;
  Builder builder;
  const Wire sizes = graph.AddInput(Fact::WithContents(kInt64, {2}, {n, -1}), "sizes");
  const auto with = [&](BinaryKind kind, Wire x, double value) {
    return Apply(builder, kind, x, ScalarLike(builder, x, value));
  };
  CHECK(with(kDiv, with(kMul, sizes, 6), 3)->fact.contents() == Dims{2 * n, -2});
  CHECK(with(kMod, with(kMul, sizes, 4), 2)->fact.contents() == Dims{0, 0});
  CHECK(CastTo(builder, Apply(builder, {UnaryKind::kNeg}, sizes), kInt32)->fact.contents() ==
        Dims{-n, 1});
  const Wire kept =
      builder.Add<Where>({with(kEqual, sizes, -1), ScalarLike(builder, sizes, 1), sizes});
  CHECK(kept->fact.contents() == Dims{n, 1});

  // A size may be 0 or 5, and a fault waits for the run.
  CHECK((*with(kEqual, sizes, 5)->fact.contents())[0].is_unknown());
  CHECK((*CastTo(builder, sizes, kBool)->fact.contents())[0].is_unknown());
  CHECK(with(kDiv, sizes, 0)->fact.constant() == nullptr);
}

}  // namespace
}  // namespace sanderling
