// Integer arithmetic that shifts and rotations do more quickly.
#include <algorithm>
#include <bit>
#include <cstdint>

#include "graph/evaluate.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum BinaryKind;

constexpr Capture x{0};
constexpr Capture c{1};
constexpr Capture other{2};

// Sizes keep their products and quotients, which inference can follow.
bool HoldsIntegerData(Wire wire) {
  const std::optional<Dims> contents = wire->fact.contents();
  return HoldsIntegers(wire) &&
         (!contents || std::ranges::all_of(*contents, [](Dim dim) { return dim.is_unknown(); }));
}

bool HoldsUnsignedIntegers(Wire wire) {
  return HoldsIntegers(wire) && !IsSignedInteger(wire->fact.type());
}

// Null unless every element is a positive power of two.
Wire Exponents(Builder& builder, Wire constant) {
  const Tensor& powers = *constant->fact.constant();
  const Tensor bits = Convert(powers, ElementType::kUint64);
  const Tensor exponents(ElementType::kInt32, powers.shape());
  for (size_t i = 0; i < bits.count(); ++i) {
    const uint64_t power = bits.data<uint64_t>()[i];
    const bool negative = IsSignedInteger(powers.type()) && static_cast<int64_t>(power) < 0;
    if (negative || !std::has_single_bit(power)) return nullptr;
    exponents.data<int32_t>()[i] = std::countr_zero(power);
  }
  return builder.Constant(Convert(exponents, powers.type()));
}

Wire ShiftLeft(Match& m) {
  const Wire exponents = Exponents(m, m[c]);
  return exponents != nullptr ? Apply(m, kShiftLeft, m[x], exponents) : Decline();
}

Wire ShiftRight(Match& m) {
  const Wire exponents = Exponents(m, m[c]);
  if (exponents == nullptr) return Decline();
  Wire dividend = m[x];
  if (!HoldsUnsignedIntegers(dividend)) {
    // Division truncates and a shift floors, so a negative dividend gains 2^k - 1 first.
    const int width = BitWidth(dividend->fact.type());
    const Wire sign = Apply(m, kShiftRight, dividend, ScalarLike(m, dividend, width - 1));
    const Wire below_divisor = Apply(m, kSub, m[c], ScalarLike(m, m[c], 1));
    dividend = Apply(m, kAdd, dividend, Apply(m, kAnd, sign, below_divisor));
  }
  return Apply(m, kShiftRight, dividend, exponents);
}

Wire Rotation(Match& m) {
  const Tensor left = Convert(*m[c]->fact.constant(), ElementType::kInt64);
  const Tensor right = Convert(*m[other]->fact.constant(), ElementType::kInt64);
  const int width = BitWidth(m[x]->fact.type());
  for (const int64_t amount : left.span<int64_t>()) {
    if (amount <= 0 || amount >= width) return Decline();
  }
  const Wire sums = m.Constant(Evaluate(Binary(kAdd), {left, right})[0].tensor());
  if (SplatValue(sums) != width) return Decline();
  // The amounts take the shape of their sums, since either may be the one that broadcasts `x`.
  const Wire amounts = Apply(m, kSub, CastTo(m, sums, m[x]->fact.type()), m[other]);
  return Apply(m, kRotateLeft, m[x], amounts);
}

}  // namespace

Rules ShiftRules() {
  const Pattern data = Pattern(x).If(HoldsIntegerData);
  const Pattern high = Apply(kShiftLeft, Pattern(x).If(HoldsUnsignedIntegers), Const(c));
  const Pattern low = Apply(kShiftRight, x, Const(other));
  return {
      {"times-power-of-two", Exactness::kExact, data * Const(c), ShiftLeft},
      {"over-power-of-two", Exactness::kExact, data / Const(c), ShiftRight},
      // The two halves share no bit, so any of these joins them.
      {"rotation", Exactness::kExact,
       OneOf({Apply(kOr, high, low), Apply(kXor, high, low), high + low}), Rotation},
  };
}

}  // namespace sanderling
