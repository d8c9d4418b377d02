#include "ops/elementwise/symbolic_elements.h"

namespace sanderling {
namespace {

Dim AtLeast(Dim a, Dim b) {
  if (IsNonNegative(a - b)) return 1;
  return IsNonNegative(b - a - 1) ? 0 : Dim::Unknown();
}

Dim Equal(Dim a, Dim b) {
  if (a == b) return 1;
  return AtLeast(a, b) == 0 || AtLeast(b, a) == 0 ? 0 : Dim::Unknown();
}

// A shift may stand for a product or a quotient that a rule has rewritten.
Dim PowerOfTwo(Dim exponent) {
  const bool is_small = exponent.is_integer() && exponent.value() >= 0 && exponent.value() < 31;
  return is_small ? Dim(int64_t{1} << exponent.value()) : Dim::Unknown();
}

}  // namespace

Dim SymbolicElement(UnaryKind kind, Dim x) {
  using enum UnaryKind;
  // clang-format off
  switch (kind) {
    case kAbs: return SymbolicChoice(AtLeast(x, 0), x, -x);
    case kNeg: return -x;
    case kSquare: return x * x;
    case kRelu: return Max(x, 0);
    case kNot: return 1 - x;
    default: return Dim::Unknown();
  }
  // clang-format on
}

Dim SymbolicElement(BinaryKind kind, Dim a, Dim b) {
  using enum BinaryKind;
  const bool are_integers = a.is_integer() && b.is_integer();
  // clang-format off
  switch (kind) {
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kDiv: return a / b;
    case kMod: return a - FloorDivide(a, b) * b;
    case kFmod: return a - a / b * b;
    case kMin: return Min(a, b);
    case kMax: return Max(a, b);
    case kAnd: return are_integers ? a.value() & b.value() : a == 0 || b == 0 ? 0 : Dim::Unknown();
    case kOr: return are_integers ? a.value() | b.value() : Dim::Unknown();
    case kXor: return are_integers ? a.value() ^ b.value() : Dim::Unknown();
    case kShiftLeft: return a * PowerOfTwo(b);
    case kShiftRight: return FloorDivide(a, PowerOfTwo(b));
    case kEqual: return Equal(a, b);
    case kLess: return 1 - AtLeast(a, b);
    case kLessOrEqual: return AtLeast(b, a);
    case kGreater: return 1 - AtLeast(b, a);
    case kGreaterOrEqual: return AtLeast(a, b);
    default: return Dim::Unknown();
  }
  // clang-format on
}

Dim SymbolicChoice(Dim condition, Dim a, Dim b) {
  if (condition.is_integer()) return condition.value() != 0 ? a : b;
  return a == b ? a : Dim::Unknown();
}

}  // namespace sanderling
