// The functions that move bits, which work at each integer's own width.
#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernels/elementwise/tile_sweep.h"

namespace sanderling {
namespace {

using enum BinaryKind;

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

// For a second operand that repeats: WebAssembly shifts all lanes of a vector by one amount.
template <class T, class F>
HWY_INLINE Fault SweepByOneAmount(const Tile tile, F function) {
  for (size_t row = 0; row < tile.rows; ++row) {
    const T* x = RowOf<T>(tile.operands[0], row);
    const auto amount = *RowOf<std::make_unsigned_t<T>>(tile.operands[1], row);
    SweepRow<kRolled>(tile, row, [&](size_t column) {
      return function(hn::LoadU(hn::Full128<T>(), x + column), amount);
    });
  }
  return Fault::kNone;
}

// A shift by the width or more leaves only the sign. It goes in two steps, since the processor
// would take the amount modulo the width.
template <class T, bool kLeft>
Fault ShiftLoop(const Tile& tile, const LoopParameters& /*parameters*/) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto first_step = [](Unsigned amount) -> int {
    return amount < kBits<T> ? amount : kBits<T> - 1;
  };
  if (tile.operands[1].repeats) {
    return SweepByOneAmount<T>(tile, [&](auto x, Unsigned amount) {
      const int first = first_step(amount);
      const int second = amount >= kBits<T>;
      return kLeft ? hn::ShiftLeftSame(hn::ShiftLeftSame(x, first), second)
                   : hn::ShiftRightSame(hn::ShiftRightSame(x, first), second);
    });
  }
  return EachBinary<T>(tile, [&](T x, Unsigned amount) -> T {
    const int first = first_step(amount);
    const int second = amount >= kBits<T>;
    return kLeft ? x << first << second : x >> first >> second;
  });
}

template <class T, bool kLeft>
Fault RotateLoop(const Tile& tile, const LoopParameters& /*parameters*/) {
  const auto leftward = [](T amount) -> int {
    return (kLeft ? amount : T{0} - amount) & (kBits<T> - 1);
  };
  if (tile.operands[1].repeats) {
    return SweepByOneAmount<T>(
        tile, [&](auto x, T amount) { return hn::RotateLeftSame(x, leftward(amount)); });
  }
  if constexpr (sizeof(T) <= 2) {
    // One conditional turn for each bit of the amount. With four lanes or fewer that is slower
    // than the scalar instruction.
    return SweepBinary<T>(tile, [](auto x, auto amount) {
      const hn::Full128<T> lanes;
      for (unsigned turn = 1; turn < kBits<T>; turn *= 2) {
        const auto turned = hn::RotateLeftSame(x, kLeft ? turn : kBits<T> - turn);
        x = hn::IfThenElse(hn::TestBit(amount, hn::Set(lanes, turn)), turned, x);
      }
      return x;
    });
  } else {
    return EachBinary<T>(tile, [&](T x, T amount) { return std::rotl(x, leftward(amount)); });
  }
}

// `T` is unsigned.
template <class T>
TileLoop FindLoop(BinaryKind kind, bool is_signed) {
  using V = hn::Vec128<T>;
  // clang-format off
  switch (kind) {
    case kAnd: return BinaryLoop<T>([](V a, V b) { return a & b; });
    case kOr: return BinaryLoop<T>([](V a, V b) { return a | b; });
    case kXor: return BinaryLoop<T>([](V a, V b) { return a ^ b; });
    case kShiftLeft: return ShiftLoop<T, true>;
    case kShiftRight: return is_signed ? ShiftLoop<std::make_signed_t<T>, false> : ShiftLoop<T, false>;
    case kRotateLeft: return RotateLoop<T, true>;
    case kRotateRight: return RotateLoop<T, false>;
    default: return nullptr;
  }
  // clang-format on
}

// One row of an operand as vectors, whether it repeats or not. Where has eight such cases, and this
// spares it a loop for each.
template <class D>
class RowReader {
 public:
  HWY_INLINE RowReader(const TileOperand& operand, size_t row, hn::TFromD<D>* spare)
      : row_(RowOf<hn::TFromD<D>>(operand, row)) {
    if (!operand.repeats) return;
    hn::StoreU(hn::Set(D(), *row_), D(), spare);
    row_ = spare;
    column_mask_ = 0;
  }

  HWY_INLINE auto At(size_t column) const { return hn::LoadU(D(), row_ + (column & column_mask_)); }

 private:
  const hn::TFromD<D>* row_;
  size_t column_mask_ = SIZE_MAX;
};

template <class T>
Fault SelectLoop(const Tile& shared_tile, const LoopParameters& /*parameters*/) {
  using Lanes = hn::Full128<T>;
  using Bools = hn::Rebind<uint8_t, Lanes>;
  const Tile tile = shared_tile;
  uint8_t spare_bools[hn::MaxLanes(Lanes())];
  T spare[2][hn::MaxLanes(Lanes())];
  for (size_t row = 0; row < tile.rows; ++row) {
    const RowReader<Bools> condition(tile.operands[0], row, spare_bools);
    const RowReader<Lanes> a(tile.operands[1], row, spare[0]);
    const RowReader<Lanes> b(tile.operands[2], row, spare[1]);
    SweepRow<kRolled>(tile, row, [&](size_t column) {
      hn::Vec<Lanes> chosen;
      if constexpr (sizeof(T) == 1) {
        chosen = condition.At(column);
      } else {
        chosen = hn::PromoteTo(Lanes(), condition.At(column));
      }
      return hn::IfThenElse(chosen == hn::Zero(Lanes()), b.At(column), a.At(column));
    });
  }
  return Fault::kNone;
}

}  // namespace

TileLoop FindBitLoop(BinaryKind kind, ElementType type) {
  const bool is_logic = type == ElementType::kBool && TraitsOf(kind).logical;
  if (!IsInteger(type) && !is_logic) return nullptr;
  const bool is_signed = IsSignedInteger(type);
  // clang-format off
  switch (BitWidth(type)) {
    case 8: return FindLoop<uint8_t>(kind, is_signed);
    case 16: return FindLoop<uint16_t>(kind, is_signed);
    case 32: return FindLoop<uint32_t>(kind, is_signed);
    case 64: return FindLoop<uint64_t>(kind, is_signed);
    default: return nullptr;
  }
  // clang-format on
}

TileLoop FindSelectLoop(size_t width) {
  if (width == 1) return SelectLoop<uint8_t>;
  if (width == 2) return SelectLoop<uint16_t>;
  return width == 4 ? SelectLoop<uint32_t> : SelectLoop<uint64_t>;
}

}  // namespace sanderling
