// Identities of arithmetic, and the canonical forms that later passes match.
#include <cfloat>
#include <cmath>
#include <limits>

#include "graph/evaluate.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/expand.h"
#include "ops/reduction/reduce.h"
#include "ops/shapes/shape_queries.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum BinaryKind;
using enum Exactness;
using enum UnaryKind;

constexpr Capture x{0};
constexpr Capture c{1};

Wire Operand(Match& m) { return m[x]; }

template <UnaryKind kKind>
Wire Becomes(Match& m) {
  return Apply(m, {kKind}, m[x]);
}

bool IsPositiveZero(Wire splat) { return !std::signbit(*SplatValue(splat)); }

bool HoldsSignedIntegers(Wire wire) { return IsSignedInteger(wire->fact.type()); }

// Follows a variance from its squares, through their mean, to the epsilon that is added.
bool IsNeverNegative(Wire wire, int depth = 3) {
  if (IsConstant(wire)) return SplatValue(wire).value_or(-1) >= 0;
  if (const auto* unary = wire->MadeBy<Unary>()) {
    const UnaryKind kind = unary->function().kind;
    return kind == kSquare || kind == kAbs || kind == kRelu || kind == kExp;
  }
  if (depth == 0) return false;
  const auto holds = [&](size_t i) { return IsNeverNegative(wire->producer->input(i), depth - 1); };
  if (const auto* reduce = wire->MadeBy<Reduce>()) {
    return (reduce->kind() == ReduceKind::kSum || reduce->kind() == ReduceKind::kMean) && holds(0);
  }
  const auto* binary = wire->MadeBy<Binary>();
  return binary != nullptr && (binary->kind() == kAdd || binary->kind() == kMul) && holds(0) &&
         holds(1);
}

// The power of -inf is +inf, where its root is NaN.
Wire PowerOfOneHalf(Match& m) {
  if (IsNeverNegative(m[x])) return Becomes<kSqrt>(m);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Wire is_lowest = Apply(m, kEqual, m[x], ScalarLike(m, m[x], -kInfinity));
  return Apply(m, {kSqrt}, m.Add<Where>({is_lowest, ScalarLike(m, m[x], kInfinity), m[x]}));
}

Wire TimesReciprocal(Match& m) {
  const Tensor& divisor = *m[c]->fact.constant();
  const bool is_double = divisor.type() == ElementType::kFloat64;
  if (!is_double && !HoldsFloat32(m[c])) return Decline();
  const Tensor reciprocal = Evaluate(Unary({kReciprocal}), {divisor})[0].tensor();
  for (size_t i = 0; i < reciprocal.count(); ++i) {
    const double size = std::abs(reciprocal.NumberAt(i));
    if (!std::isfinite(size) || size < (is_double ? DBL_MIN : FLT_MIN)) return Decline();
  }
  return Apply(m, kMul, m[x], m.Constant(reciprocal));
}

Wire PlusNegated(Match& m) {
  // 0 - 0 is not -0, and unsigned integers have no Neg.
  const Wire negated =
      HoldsFloats(m[c]) ? Apply(m, {kNeg}, m[c]) : Apply(m, kSub, ScalarLike(m, m[c], 0), m[c]);
  return Apply(m, kAdd, m[x], negated);
}

Wire ConstantToTheRight(Match& m) {
  // Min and Max need not give the same zero either way round.
  const BinaryKind kind = m.op<Binary>().kind();
  if (IsConstant(m[x]) || !TraitsOf(kind).commutative || kind == kMin || kind == kMax) {
    return Decline();
  }
  return m.Add(m.node().op, {m[x], m[c]});
}

Wire ZerosOfBroadcastShape(Match& m) {
  return SplatValue(m[c]) == 0 ? m.Add<Expand>({m[c], SizesOf(m, m[x])}) : Decline();
}

}  // namespace

Rules AlgebraRules() {
  const Pattern real = Pattern(x).If(HoldsFloats);
  const Pattern integer = Pattern(x).If(HoldsIntegers);
  return {
      {"plus-zero", kExact, integer + Splat(0), Operand},
      // -0 + 0 is +0.
      {"plus-float-zero", kRounding, real + Splat(0), Operand},
      {"minus-zero", kExact, x - Splat(0).If(IsPositiveZero), Operand},
      {"times-one", kExact, x * Splat(1), Operand},
      {"over-one", kExact, x / Splat(1), Operand},
      {"power-of-one", kExact, Apply(kPow, x, Splat(1)), Operand},
      {"zero-minus", kExact, Splat(0) - integer.If(HoldsSignedIntegers), Becomes<kNeg>},
      {"float-zero-minus", kRounding, Splat(0) - real, Becomes<kNeg>},
      // Integers only: a float NaN or infinity times zero is NaN.
      {"times-zero", kExact, integer * Const(c), ZerosOfBroadcastShape},

      {"times-itself", kExact, real * x, Becomes<kSquare>},
      {"power-of-two", kRounding, Apply(kPow, real, Splat(2)), Becomes<kSquare>},
      {"power-of-three", kRounding, Apply(kPow, real, Splat(3)), Becomes<kCube>},
      {"power-of-one-half", kRounding, Apply(kPow, real, Splat(0.5)), PowerOfOneHalf},
      {"one-over", kExact, Splat(1) / real, Becomes<kReciprocal>},
      {"one-over-sqrt", kRounding, Apply(kReciprocal, Apply(kSqrt, x)), Becomes<kRsqrt>},
      {"one-over-rsqrt", kRounding, Apply(kReciprocal, Apply(kRsqrt, x)), Becomes<kSqrt>},

      {"over-constant", kRounding, real / Const(c), TimesReciprocal},
      {"minus-constant", kExact, x - Const(c), PlusNegated},
      {"constant-to-the-right", kExact, MadeBy<Binary>(Const(c), x), ConstantToTheRight},
  };
}

}  // namespace sanderling
