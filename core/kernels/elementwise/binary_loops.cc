// Arithmetic and comparisons on the compute types, and on bytes.
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "kernels/elementwise/tile_sweep.h"
#include "kernels/simd/typed_vectors.h"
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

// A double holds the product of a float and a quotient of up to 24 bits, and rounds no such
// quotient to a whole number. The library takes a step for each of its bits.
float Remainder(float a, float b) {
  const double quotient = std::trunc(double{a} / b);
  if (!(std::abs(quotient) < 0x1p24) || std::isinf(b)) return std::fmod(a, b);
  return std::copysign(static_cast<float>(a - quotient * b), a);
}
double Remainder(double a, double b) { return std::fmod(a, b); }

// A NaN wins, which the pseudo forms see to if it is `a`.
template <bool kLargest, class V>
HWY_INLINE V Extreme(V a, V b) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::Or(kLargest ? PseudoMax(a, b) : PseudoMin(a, b), NanLanes(b));
  } else {
    return kLargest ? hn::Max(a, b) : hn::Min(a, b);
  }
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
  return SweepBinary<T>(tile, [](auto a, auto b) { return kOrEqual ? a <= b : a < b; });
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
    case kMul:
      // No processor that runs WebAssembly's vectors multiplies lanes of 64 bits.
      if constexpr (std::is_same_v<T, uint64_t>) return ScalarBinaryLoop<T, kUnrolled>(std::multiplies<T>());
      else return BinaryLoop<T, kUnrolling>([](V a, V b) { return a * b; });
    case kEqual: return BinaryLoop<T>([](V a, V b) { return a == b; });
    default: return nullptr;
  }
  // clang-format on
}

template <class T>
TileLoop FindOrderLoop(BinaryKind kind) {
  using V = hn::Vec128<T>;
  constexpr Unrolling kUnrolling = std::is_same_v<T, float> ? kUnrolled : kRolled;
  // clang-format off
  switch (kind) {
    case kMin: return BinaryLoop<T, kUnrolling>([](V a, V b) { return Extreme<false>(a, b); });
    case kMax: return BinaryLoop<T, kUnrolling>([](V a, V b) { return Extreme<true>(a, b); });
    case kPRelu:
      if constexpr (sizeof(T) == 1) return nullptr;
      else return BinaryLoop<T, kUnrolling>([](V x, V slope) {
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
      return ScalarBinaryLoop<T>([](T a, T b) { return WithSignOf(b, Remainder(a, b)); });
    case kFmod:
      return ScalarBinaryLoop<T>([](T a, T b) { return Remainder(a, b); });
    default:
      return FindOrderLoop<T>(kind);
  }
}

// Indices and sizes are small, and have one divisor. A multiplication then stands in for it, as in
// Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994). Tells
// whether the tile was such a one. `T` is unsigned.
template <class T>
HWY_NOINLINE bool DivideSmall(const Tile tile, bool gives_quotients) {
  const TileOperand second = tile.operands[1];
  const T divisor = *RowOf<T>(second, 0);
  if (tile.rows > 1 || !second.repeats || divisor == 0) return false;
  const auto* dividends = RowOf<T>(tile.operands[0], 0);
  T bits = divisor;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < tile.columns; ++i) bits |= dividends[i];
  if (bits > INT32_MAX) return false;

  const int shift = 31 + std::bit_width(divisor - 1);
  const auto factor = hn::Set(kTag<uint32_t>, ((uint64_t{1} << shift) - 1) / divisor + 1);
  const auto divisors = hn::Set(kTag<uint32_t>, divisor);
  SweepRow<kRolled>(tile, 0, [&](size_t column) {
    // The upper words of wide lanes are zero, and stay so.
    const auto x = hn::BitCast(kTag<uint32_t>, LoadVector(dividends + column));
    const auto divided = [&](auto words) {
      return hn::BitCast(kTag<uint32_t>, hn::ShiftRightSame(hn::MulEven(words, factor), shift));
    };
    auto quotients = divided(x);
    if constexpr (sizeof(T) == 4) quotients |= hn::Reverse2(kTag<uint32_t>, divided(hn::DupOdd(x)));
    return hn::BitCast(kTag<T>, gives_quotients ? quotients : x - quotients * divisors);
  });
  return true;
}

template <class T, BinaryKind kKind>
Fault DivisionLoop(const Tile& tile, const LoopParameters& parameters) {
  if (DivideSmall<std::make_unsigned_t<T>>(tile, kKind == kDiv)) return Fault::kNone;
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

// Pictures and masks are bytes. What is rare on them is left to the wider types.
template <class T>
TileLoop FindByteLoop(BinaryKind kind) {
  const TileLoop loop = FindSignlessLoop<uint8_t>(kind);
  return loop != nullptr ? loop : FindOrderLoop<T>(kind);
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
    case ElementType::kUint8:
      return FindByteLoop<uint8_t>(kind);
    case ElementType::kInt8:
      return FindByteLoop<int8_t>(kind);
    case ElementType::kString:
      if (kind != kEqual) return nullptr;
      return ScalarBinaryLoop<StringHandle>([](auto a, auto b) { return SameText(a, b); });
    default:
      return nullptr;
  }
}

}  // namespace sanderling
