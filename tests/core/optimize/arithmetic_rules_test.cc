#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

using enum ElementType;

Expression Real() { return Input<float>({2, "n"}); }
Expression Whole(ElementType type = kInt32) { return Input(type, {2, "n"}); }
Expression Filled(ElementType type, const Shape& shape, double value) {
  return Numbers(type, shape, std::vector<double>(shape.Count(), value));
}

TEST_CASE("Adding or subtracting zero goes") {
  ExpectFires("plus-zero", Whole() + 0);
  ExpectFires("plus-zero", 0 + Whole(kUint8));
  ExpectFires("plus-zero", Whole() + Filled(kInt32, {2, 1}, 0));
  ExpectFires("plus-zero", InBranch(Whole() + 0));
  ExpectDeclines("plus-zero", Whole() + Filled(kInt32, {3, 1, 1}, 0));
  ExpectDeclines("plus-zero", Whole() + Filled(kInt32, {1, 1, 1}, 0));
  ExpectDeclines("plus-zero", Input<int32_t>({"n", 1}) + Filled(kInt32, {4}, 0));
  ExpectDeclines("plus-zero", Input(Int64s({5}), {"n"}) + Filled(kInt64, {4}, 0));
  ExpectDeclines("plus-zero", Whole() + Numbers(kInt32, {2, 1}, {0, 1}));
  ExpectDeclines("plus-zero", Real() + 0);

  ExpectFires("plus-float-zero", Real() + 0);
  ExpectFires("plus-float-zero", Real() - -0.0);
  ExpectDeclines("plus-float-zero", Real() + 1e-40);
  ExpectDeclines("plus-float-zero", Real() + Filled(kFloat32, {2, 2, 1}, 0));

  ExpectFires("minus-zero", Real() - 0);
  ExpectFires("minus-zero", Whole() - 0);
  ExpectDeclines("minus-zero", Real() - -0.0);
  ExpectDeclines("minus-zero", 0 - Real());
}

TEST_CASE("A factor, a divisor or an exponent of one goes") {
  ExpectFires("times-one", Real() * 1);
  ExpectFires("times-one", 1 * Whole(kInt64));
  ExpectFires("times-one", Input(kFloat16, {"n"}) * 1);
  ExpectDeclines("times-one", Real() * -1);
  ExpectDeclines("times-one", Real() * 1.0000002);
  ExpectDeclines("times-one", Real() * Filled(kFloat32, {3, 1, 1}, 1));

  ExpectFires("over-one", Real() / 1);
  ExpectFires("over-one", Whole() / 1);
  ExpectDeclines("over-one", 1 / Real());
  ExpectDeclines("over-one", Real() / Filled(kFloat32, {3, 1, 1}, 1));

  ExpectFires("power-of-one", Power(Real(), 1));
  ExpectFires("power-of-one", Power(Real(), Number(kInt64, 1)));
  ExpectDeclines("power-of-one", Power(1, Real()));
  ExpectDeclines("power-of-one", Power(Real(), Filled(kFloat32, {3, 1, 1}, 1)));
}

TEST_CASE("A value that a rule removes may be an output, or captured") {
  const Expression same = Real() * 1;
  ExpectFires("times-one", {same, same + 2});
  ExpectFires("times-one", {same + 2, InBranch(same)});
}

TEST_CASE("Subtracting from zero negates") {
  ExpectFires("zero-minus", 0 - Whole());
  ExpectDeclines("zero-minus", 0 - Whole(kUint32));
  ExpectDeclines("zero-minus", 0 - Real());
  ExpectDeclines("zero-minus", Filled(kInt32, {3, 1, 1}, 0) - Whole());
  ExpectFires("float-zero-minus", 0 - Real());
  ExpectDeclines("float-zero-minus", 1 - Real());
  ExpectDeclines("float-zero-minus", Filled(kFloat32, {3, 1, 1}, 0) - Real());
}

TEST_CASE("Only integers times zero are zero") {
  CHECK(CountNodes(*ExpectFires("times-zero", Whole() * 0), "Mul") == 0);
  ExpectFires("times-zero", Filled(kInt32, {3, 1, 1}, 0) * Whole());
  CHECK(CountNodes(*ExpectFires("times-zero", Input<int8_t>({2, 3}) * 0)) == 0);
  ExpectDeclines("times-zero", Real() * 0);
  ExpectDeclines("times-zero", Whole() * Numbers(kInt32, {2, 1}, {0, 3}));
}

TEST_CASE("Small powers become their own functions") {
  const Expression x = Real();
  ExpectFires("times-itself", x * x);
  ExpectDeclines("times-itself", x * Real());

  ExpectFires("power-of-two", Power(x, 2));
  ExpectFires("power-of-two", Power(Input<double>({"n"}), Number(kInt32, 2)));
  ExpectDeclines("power-of-two", Power(x, -2));
  ExpectDeclines("power-of-two", Power(x, Filled(kFloat32, {3, 1, 1}, 2)));
  ExpectDeclines("power-of-two", Power(Input(Int64s({-3, 5}), {2}), 2));
  ExpectFires("power-of-three", Power(x, 3));
  ExpectDeclines("power-of-three", Power(3, x));
  ExpectDeclines("power-of-three", Power(x, Numbers(kFloat32, {2, 1}, {3, 2})));

  // The sample holds -inf.
  ExpectFires("power-of-one-half", Power(x, 0.5));
  CHECK(CountNodes(*ExpectFires("power-of-one-half", Power(x * x + 1e-5, 0.5)), "Where") == 0);
  CHECK(CountNodes(*ExpectFires("power-of-one-half", Power(x * x * -1, 0.5)), "Where") == 1);
  ExpectDeclines("power-of-one-half", Power(x, -0.5));
}

TEST_CASE("Reciprocals of roots") {
  ExpectFires("one-over", 1 / Real());
  ExpectDeclines("one-over", 2 / Real());
  ExpectDeclines("one-over", 1 / Input(Int64s({-1, 1, 2}), {3}));
  ExpectDeclines("one-over", Filled(kFloat32, {3, 1, 1}, 1) / Real());

  const Expression root = Of("Sqrt", Real());
  ExpectFires("one-over-sqrt", 1 / root);
  ExpectFires("one-over-sqrt", Of("Reciprocal", root));
  ExpectDeclines("one-over-sqrt", {1 / root, root});
  ExpectDeclines("one-over-sqrt", 1 / root + root);
  ExpectDeclines("one-over-sqrt", {1 / root, InBranch(root)});

  const Expression inverse = 1 / root;
  ExpectFires("one-over-rsqrt", 1 / inverse);
  ExpectDeclines("one-over-rsqrt", {1 / inverse, inverse});
  ExpectDeclines("one-over-rsqrt", {1 / inverse, InBranch(inverse)});
}

TEST_CASE("Dividing by a constant multiplies, where the reciprocal is a normal number") {
  ExpectFires("over-constant", Real() / 3);
  ExpectFires("over-constant", Real() / Floats({3, 1, 1}, {-7, 0.1F, 1e30F}));
  ExpectFires("over-constant", Input<double>({"n"}) / 3e38);
  for (const double divisor : {0.0, 1e-39, 3e38, double{INFINITY}, double{NAN}}) {
    ExpectDeclines("over-constant", Real() / Numbers(kFloat32, {2, 1}, {3, divisor}));
  }
  ExpectDeclines("over-constant", Whole() / 3);
  ExpectDeclines("over-constant", 3 / Real());
}

TEST_CASE("Constants are added, and stand on the right") {
  ExpectFires("minus-constant", Real() - 3);
  ExpectFires("minus-constant", Real() - Floats({4, 1, 1}, {0, -0.0F, INFINITY, NAN}));
  ExpectFires("minus-constant", Whole() - INT32_MIN);
  ExpectFires("minus-constant", Whole(kUint8) - 3);
  ExpectDeclines("minus-constant", 3 - Real());

  ExpectFires("constant-to-the-right", 3 * Real());
  ExpectFires("constant-to-the-right", 5 | Whole());
  ExpectDeclines("constant-to-the-right", Real() * 3);
  ExpectDeclines("constant-to-the-right", 3 - Real());
  ExpectDeclines("constant-to-the-right", Arithmetic("Less", 3, Real()));
  ExpectDeclines("constant-to-the-right", Arithmetic("Max", 0, Real()));
}

TEST_CASE("Integers are shifted by powers of two") {
  for (const ElementType type :
       {kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64}) {
    const double highest = std::ldexp(1, BitWidth(type) - (IsSignedInteger(type) ? 2 : 1));
    const Tensor powers = Numbers(type, {4, 1, 1}, {1, 2, 8, highest});
    ExpectFires("times-power-of-two", Whole(type) * powers);
    ExpectFires("over-power-of-two", Whole(type) / powers);
  }
  for (const double miss : {6.0, -4.0, double{INT32_MIN}}) {
    ExpectDeclines("times-power-of-two", Whole() * Numbers(kInt32, {2, 1}, {4, miss}));
    ExpectDeclines("over-power-of-two", Whole() / Numbers(kInt32, {2, 1}, {4, miss}));
  }
  ExpectDeclines("times-power-of-two", Whole() * Numbers(kInt32, {2, 1}, {4, 0}));
  ExpectDeclines("times-power-of-two", Real() * 4);
  ExpectDeclines("over-power-of-two", Real() / 4);
  ExpectDeclines("over-power-of-two", 4 / Input(Int64s({-3, 2}), {2}));
}

TEST_CASE("A spelled-out rotation is one node") {
  for (const ElementType type : {kUint8, kUint16, kUint32, kUint64}) {
    const Expression x = Whole(type);
    const Expression turned = ShiftedLeft(x, 3) | ShiftedRight(x, BitWidth(type) - 3);
    const auto session = ExpectFires("rotation", turned);
    CHECK(CountNodes(*session) == 1);
    CHECK(CountNodes(*session, "RotateLeft") == 1);
  }
  const Expression x = Whole(kUint32);
  const Expression high = ShiftedLeft(x, 5);
  ExpectFires("rotation", ShiftedRight(x, 27) + high);
  ExpectFires("rotation", x * 32 | x / (1 << 27));
  ExpectFires("rotation", ShiftedLeft(x, Numbers(kUint32, {2, 1}, {1, 9})) |
                              ShiftedRight(x, Numbers(kUint32, {2, 1}, {31, 23})));
  ExpectFires("rotation", high | ShiftedRight(x, Filled(kUint32, {3, 1, 1}, 27)));
  ExpectDeclines("rotation", high | ShiftedRight(x, 26));
  ExpectDeclines("rotation", high | ShiftedRight(Whole(kUint32), 27));
  ExpectDeclines("rotation", ShiftedLeft(x, 40) | ShiftedRight(x, 4294967288.0));
  ExpectDeclines("rotation", high - ShiftedRight(x, 27));
  ExpectDeclines("rotation", {high | ShiftedRight(x, 27), high});
  ExpectDeclines("rotation", {high | ShiftedRight(x, 27), InBranch(high)});
  const Expression with_sign = Whole();
  ExpectDeclines("rotation", with_sign * 32 | with_sign / (1 << 27));
}

TEST_CASE("Casts go only where they lose nothing") {
  ExpectFires("needless-cast", As(kInt8, As(kInt64, Whole(kInt8))));
  ExpectFires("needless-cast", As(kFloat32, As(kFloat64, Real())));
  ExpectDeclines("needless-cast", As(kUint32, Whole()));

  ExpectFires("chained-casts", As(kFloat32, As(kInt64, Whole())));
  ExpectFires("chained-casts", As(kUint8, As(kInt32, Whole(kInt16))));
  ExpectFires("chained-casts", As(kFloat32, As(kInt64, Whole(kBool))));
  const Expression wide = As(kFloat64, Real());
  ExpectFires("chained-casts", {As(kFloat16, wide), wide});
  ExpectDeclines("chained-casts", As(kFloat32, As(kInt32, FiniteInput({"n"}) * 9)));
  ExpectDeclines("chained-casts", As(kFloat32, As(kFloat16, Real())));
  ExpectDeclines("chained-casts", As(kInt32, As(kFloat32, Whole())));
  ExpectDeclines("chained-casts", As(kInt64, As(kUint64, Whole())));
  ExpectDeclines("chained-casts", As(kInt32, As(kBool, Whole())));
  ExpectDeclines("chained-casts", As(kUint32, As(kFloat64, Whole())));
  ExpectDeclines("chained-casts", As(kFloat32, As(kFloat16, Input(kBfloat16, {"n"}))));
}

TEST_CASE("Float16 arithmetic stays in float32 between operators") {
  const Expression half = Input(kFloat16, {2, "n"});
  const Expression first = Of("Softmax", half);
  ExpectFires("stay-in-float32", Of("Softmax", first));
  ExpectFires("stay-in-float32", {Of("Softmax", first), first});
  ExpectDeclines("stay-in-float32", Of("Softmax", As(kFloat16, Real())));
  const Expression small = Whole(kInt8);
  ExpectDeclines("stay-in-float32", (small + small) / 3);

  const auto joined = [](const Expression& a, const Expression& b) {
    return Of("Softmax", Operator("Concat", {a, b}, {{"axis", 0}}));
  };
  CHECK(CountNodes(*ExpectFires("narrow-later", joined(first, first)), "Cast") == 2);
  ExpectFires("narrow-later", Of("Softmax", Of("Transpose", first)));
  ExpectFires("narrow-later", Of("Softmax", Operator("Gather", {first, Int64s({1, 1, 0})})));
  ExpectDeclines("narrow-later", joined(first, half));
  ExpectDeclines("narrow-later", Of("Transpose", As(kFloat16, Real())));
}

}  // namespace
}  // namespace sanderling
