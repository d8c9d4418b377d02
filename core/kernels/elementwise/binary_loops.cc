// Arithmetic and comparisons on the compute types.
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/elementwise/tile_sweep.h"
#include "kernels/simd/vector_power.h"

namespace sanderling {
namespace {

using enum BinaryKind;

// The remainder with the sign of the divisor, from the one with the sign of the dividend.
template <class T>
T WithSignOf(T divisor, T remainder) {
  if constexpr (std::is_floating_point_v<T>) {
    if (remainder == 0) return std::copysign(remainder, divisor);
  }
  if constexpr (std::is_unsigned_v<T>) {
    return remainder;
  } else {
    return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
  }
}

// `a` if it is NaN, and else `b` if that is, since every comparison with it is false.
template <class V, class Mask>
HWY_INLINE V KeepingNan(Mask a_wins, V a, V b) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) a_wins = hn::Or(a_wins, hn::IsNaN(a));
  return hn::IfThenElse(a_wins, a, b);
}

// Runs `kLoop` on the operands in the other order.
template <TileLoop kLoop>
Fault Mirrored(const Tile& tile, const LoopParameters& parameters) {
  const TileOperand operands[] = {tile.operands[1], tile.operands[0]};
  Tile mirrored = tile;
  mirrored.operands = operands;
  return kLoop(mirrored, parameters);
}

template <class T, bool kOrEqual>
[[gnu::noinline]] Fault LessLoop(const Tile& tile, const LoopParameters& /*parameters*/) {
  return SweepBinary<T>(tile, [](auto a, auto b) { return ToBools(kOrEqual ? a <= b : a < b); });
}

// The loops that are the same for signed and unsigned integers.
template <class T>
TileLoop FindSignlessLoop(BinaryKind kind) {
  using V = hn::Vec128<T>;
  constexpr Unrolling kUnrolling = std::is_same_v<T, float> ? kUnrolled : kRolled;
  // clang-format off
  switch (kind) {
    case kAdd: return BinaryLoop<T, kUnrolling>([](V a, V b) { return a + b; });
    case kSub: return BinaryLoop<T, kUnrolling>([](V a, V b) { return a - b; });
    case kMul: return BinaryLoop<T, kUnrolling>([](V a, V b) { return a * b; });
    case kEqual: return BinaryLoop<T>([](V a, V b) { return ToBools(a == b); });
    default: return nullptr;
  }
  // clang-format on
}

template <class T>
TileLoop FindOrderLoop(BinaryKind kind) {
  using V = hn::Vec128<T>;
  // clang-format off
  switch (kind) {
    case kMin: return BinaryLoop<T>([](V a, V b) { return KeepingNan(a <= b, a, b); });
    case kMax: return BinaryLoop<T>([](V a, V b) { return KeepingNan(a >= b, a, b); });
    case kPRelu:
      return BinaryLoop<T>([](V x, V slope) {
        return hn::IfThenElse(x < hn::Zero(hn::DFromV<V>()), x * slope, x);
      });
    case kLess: return LessLoop<T, false>;
    case kLessOrEqual: return LessLoop<T, true>;
    case kGreater: return Mirrored<LessLoop<T, false>>;
    case kGreaterOrEqual: return Mirrored<LessLoop<T, true>>;
    default: return nullptr;
  }
  // clang-format on
}

template <class T>
TileLoop FindFloatLoop(BinaryKind kind) {
  using V = hn::Vec128<T>;
  switch (kind) {
    case kAdd:
    case kSub:
    case kMul:
    case kEqual:
      return FindSignlessLoop<T>(kind);
    case kDiv:
      return BinaryLoop<T>([](V a, V b) { return a / b; });
    case kPow:
      if constexpr (std::is_same_v<T, float>) {
        return BinaryLoop<T>([](V a, V b) { return Pow(a, b); });
      } else {
        return ScalarBinaryLoop<T>([](T a, T b) { return std::pow(a, b); });
      }
    case kMod:
      return ScalarBinaryLoop<T>([](T a, T b) { return WithSignOf(b, std::fmod(a, b)); });
    case kFmod:
      return ScalarBinaryLoop<T>([](T a, T b) { return std::fmod(a, b); });
    default:
      return FindOrderLoop<T>(kind);
  }
}

template <class T, BinaryKind kKind>
Fault DivisionLoop(const Tile& tile, const LoopParameters& parameters) {
  const T lowest = static_cast<T>(~uint64_t{0} << (parameters.bits - 1));
  Fault fault = Fault::kNone;
  EachBinary<T>(tile, [&](T a, T b) -> T {
    if (b == 0) {
      fault = Fault::kDivisionByZero;
      return 0;
    }
    if (std::is_signed_v<T> && a == lowest && b == static_cast<T>(-1)) {
      if (kKind == kDiv) fault = Fault::kQuotientOverflow;
      return 0;
    }
    return kKind == kDiv ? a / b : kKind == kMod ? WithSignOf(b, a % b) : a % b;
  });
  return fault;
}

template <class T>
Fault IntegerPowerLoop(const Tile& tile, const LoopParameters& /*parameters*/) {
  using Unsigned = std::make_unsigned_t<T>;
  Fault fault = Fault::kNone;
  EachBinary<T>(tile, [&](T base, T exponent) -> Unsigned {
    if constexpr (std::is_signed_v<T>) {
      // A negative power is a quotient. For 1 and -1 only its parity matters, which its bits keep.
      if (exponent < 0 && base == 0) fault = Fault::kDivisionByZero;
      if (exponent < 0 && base != 1 && base != -1) return 0;
    }
    Unsigned power = 1;
    Unsigned factor = base;
    for (Unsigned bits = exponent; bits != 0; bits >>= 1, factor *= factor) {
      if ((bits & 1) != 0) power *= factor;
    }
    return power;
  });
  return fault;
}

template <class T>
TileLoop FindIntegerLoop(BinaryKind kind) {
  switch (kind) {
    case kAdd:
    case kSub:
    case kMul:
    case kEqual:
      return FindSignlessLoop<std::make_unsigned_t<T>>(kind);
    case kDiv:
      return DivisionLoop<T, kDiv>;
    case kMod:
      return DivisionLoop<T, kMod>;
    case kFmod:
      return DivisionLoop<T, kFmod>;
    case kPow:
      return IntegerPowerLoop<T>;
    default:
      return FindOrderLoop<T>(kind);
  }
}

bool SameText(StringHandle a, StringHandle b) {
  if (a != nullptr && b != nullptr) return *a == *b;
  return (a == nullptr || a->empty()) && (b == nullptr || b->empty());
}

}  // namespace

TileLoop FindFloat32Loop(BinaryKind kind) { return FindFloatLoop<float>(kind); }

TileLoop FindBinaryLoop(BinaryKind kind, ElementType type) {
  if (TraitsOf(kind).bitwise) return FindBitLoop(kind, type);
  switch (type) {
    case ElementType::kFloat32:
      return FindFloat32Loop(kind);
    case ElementType::kFloat64:
      return FindFloatLoop<double>(kind);
    case ElementType::kInt32:
      return FindIntegerLoop<int32_t>(kind);
    case ElementType::kInt64:
      return FindIntegerLoop<int64_t>(kind);
    case ElementType::kUint64:
      return FindIntegerLoop<uint64_t>(kind);
    case ElementType::kString:
      if (kind != kEqual) return nullptr;
      return ScalarBinaryLoop<StringHandle>([](auto a, auto b) { return SameText(a, b); });
    default:
      return nullptr;
  }
}

}  // namespace sanderling
