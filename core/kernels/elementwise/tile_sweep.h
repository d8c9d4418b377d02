// The loops over a tile, tails included, so that a function need only say its mathematics. They
// have one body for whole and partial vectors, so an element gets the same bits wherever it falls.
#ifndef SANDERLING_KERNELS_ELEMENTWISE_TILE_SWEEP_H_
#define SANDERLING_KERNELS_ELEMENTWISE_TILE_SWEEP_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/elementwise/tile.h"
#include "kernels/simd/simd.h"

namespace sanderling {

// Vectors in one turn of a loop. V8 spends about five instructions on a turn, so a function of one
// or two instructions wants several, and a long one is not worth its size twice.
enum Unrolling : size_t { kRolled = 1, kUnrolled = 4 };

template <class T>
HWY_INLINE const T* RowOf(const TileOperand& operand, size_t row) {
  return reinterpret_cast<const T*>(static_cast<const std::byte*>(operand.data) +
                                    row * operand.stride);
}

template <class T>
HWY_INLINE T* ResultRow(const Tile& tile, size_t row) {
  return reinterpret_cast<T*>(static_cast<std::byte*>(tile.result) + row * tile.result_stride);
}

// One byte for each lane, 0 or 1.
template <class T, size_t kCount>
HWY_INLINE auto ToBools(hn::Mask128<T, kCount> mask) {
  const hn::Full128<hwy::MakeUnsigned<T>> lanes;
  const auto ones =
      hn::ShiftRight<8 * sizeof(T) - 1>(hn::VecFromMask(lanes, hn::RebindMask(lanes, mask)));
  return hn::TruncateTo(hn::Rebind<uint8_t, decltype(lanes)>(), ones);
}

// Stores the first `count` lanes, which are fewer than all.
template <class V>
HWY_INLINE void StorePart(V vector, hn::TFromV<V>* to, size_t count) {
  const hn::DFromV<V> lanes;
  if constexpr (std::is_same_v<V, F32x4>) {
    StoreFirst(vector, to, count);
  } else {
    hn::TFromV<V> whole[hn::MaxLanes(lanes)];
    hn::StoreU(vector, lanes, whole);
    // Volatile, or the loop becomes `memory.copy`, which V8 runs by a call out of WebAssembly.
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < count; ++i) static_cast<volatile hn::TFromV<V>*>(to)[i] = whole[i];
  }
}

// Fills one row of the result from `column` on, where `vector_at` gives the vector at a column.
template <Unrolling kUnrolling, class F>
HWY_INLINE void SweepRow(const Tile& tile, size_t row, F vector_at, size_t column = 0) {
  const hn::DFromV<decltype(vector_at(0))> lanes;
  constexpr size_t kStep = hn::MaxLanes(lanes);
  auto* result = ResultRow<hn::TFromD<decltype(lanes)>>(tile, row);
  if constexpr (kUnrolling > 1) {
#pragma clang loop unroll(disable)
    for (; column + kUnrolling * kStep <= tile.columns; column += kUnrolling * kStep) {
      for (size_t i = 0; i < kUnrolling; ++i) {
        hn::StoreU(vector_at(column + i * kStep), lanes, result + column + i * kStep);
      }
    }
  }
#pragma clang loop unroll(disable)
  for (; column < tile.columns; column += kStep) {
    const auto vector = vector_at(column);
    if (column + kStep > tile.columns) [[unlikely]] {
      return StorePart(vector, result + column, tile.columns - column);
    }
    hn::StoreU(vector, lanes, result + column);
  }
}

// These take their tile by value, so that no store can seem to change it.

// `function(x)` on vectors of `T`.
template <class T, Unrolling kUnrolling = kRolled, class F>
HWY_INLINE Fault SweepUnary(const Tile tile, F function) {
  const TileOperand operand = tile.operands[0];
  for (size_t row = 0; row < tile.rows; ++row) {
    const T* x = RowOf<T>(operand, row);
    SweepRow<kUnrolling>(tile, row, [&](size_t column) __attribute__((always_inline)) {
      return function(hn::LoadU(hn::Full128<T>(), x + column));
    });
  }
  return Fault::kNone;
}

// The bools of as many masks as fill a vector of bytes, or a cache line of elements.
template <class T, class F>
HWY_INLINE auto PackedBools(F mask_at) {
  const hn::Full128<int16_t> halves;
  const hn::Full128<int8_t> bytes;
  const auto lanes = [&](size_t index) {
    const hn::Full128<hwy::MakeSigned<T>> integers;
    return hn::VecFromMask(integers, hn::RebindMask(integers, mask_at(index)));
  };
  const auto words = [&](size_t index) {
    if constexpr (sizeof(T) == 8) {
      return hn::ConcatEven(kI32, hn::BitCast(kI32, lanes(2 * index + 1)),
                            hn::BitCast(kI32, lanes(2 * index)));
    } else {
      return lanes(index);
    }
  };
  if constexpr (sizeof(T) == 1) {
    return hn::Abs(lanes(0));
  } else if constexpr (sizeof(T) == 4) {
    return hn::Abs(hn::OrderedDemote2To(bytes, hn::OrderedDemote2To(halves, words(0), words(1)),
                                        hn::OrderedDemote2To(halves, words(2), words(3))));
  } else {
    return hn::Abs(
        hn::DemoteTo(hn::Full64<int8_t>(), hn::OrderedDemote2To(halves, words(0), words(1))));
  }
}

// `function(a, b)` on vectors of `T`. It gives a vector, or a mask for bools.
template <class T, Unrolling kUnrolling = kRolled, class F>
HWY_INLINE Fault SweepBinary(const Tile tile, F function) {
  const hn::Full128<T> lanes;
  const TileOperand first = tile.operands[0];
  const TileOperand second = tile.operands[1];
  const auto sweep = [&](auto first_repeats, auto second_repeats) __attribute__((always_inline)) {
    for (size_t row = 0; row < tile.rows; ++row) {
      const T* a = RowOf<T>(first, row);
      const T* b = RowOf<T>(second, row);
      const auto repeated = hn::Set(lanes, first_repeats ? *a : *b);
      const auto at = [&](size_t column) __attribute__((always_inline)) {
        return function(first_repeats ? repeated : hn::LoadU(lanes, a + column),
                        second_repeats ? repeated : hn::LoadU(lanes, b + column));
      };
      SweepRow<kUnrolling>(tile, row, [&](size_t column) __attribute__((always_inline)) {
        if constexpr (std::is_same_v<decltype(at(0)), hn::Mask128<T>>) {
          return PackedBools<T>([&](size_t i) { return at(column + i * hn::MaxLanes(lanes)); });
        } else {
          return at(column);
        }
      });
    }
  };
  if (first.repeats) {
    sweep(std::true_type(), std::false_type());
  } else if (second.repeats) {
    sweep(std::false_type(), std::true_type());
  } else {
    sweep(std::false_type(), std::false_type());
  }
  return Fault::kNone;
}

// `function(x)` on single elements.
template <class T, class F>
HWY_INLINE Fault EachUnary(const Tile tile, F function) {
  for (size_t row = 0; row < tile.rows; ++row) {
    const T* x = RowOf<T>(tile.operands[0], row);
    auto* result = ResultRow<decltype(function(*x))>(tile, row);
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t column = 0; column < tile.columns; ++column) result[column] = function(x[column]);
  }
  return Fault::kNone;
}

// `function(a, b)` on single elements.
template <class T, Unrolling kUnrolling = kRolled, class F>
HWY_INLINE Fault EachBinary(const Tile tile, F function) {
  const size_t a_step = tile.operands[0].repeats ? 0 : 1;
  const size_t b_step = tile.operands[1].repeats ? 0 : 1;
  for (size_t row = 0; row < tile.rows; ++row) {
    const T* a = RowOf<T>(tile.operands[0], row);
    const T* b = RowOf<T>(tile.operands[1], row);
    auto* result = ResultRow<decltype(function(*a, *b))>(tile, row);
#pragma clang loop unroll_count(kUnrolling) vectorize(disable)
    for (size_t column = 0; column < tile.columns; ++column, a += a_step, b += b_step) {
      result[column] = function(*a, *b);
    }
  }
  return Fault::kNone;
}

// The loops of functions that need no parameters, from the type of a lambda without captures.

template <class T, Unrolling kUnrolling = kRolled, class F>
constexpr TileLoop UnaryLoop(F /*function*/) {
  return
      [](const Tile& tile, const LoopParameters&) { return SweepUnary<T, kUnrolling>(tile, F()); };
}

template <class T, Unrolling kUnrolling = kRolled, class F>
constexpr TileLoop BinaryLoop(F /*function*/) {
  return
      [](const Tile& tile, const LoopParameters&) { return SweepBinary<T, kUnrolling>(tile, F()); };
}

template <class T, Unrolling kUnrolling = kRolled, class F>
constexpr TileLoop ScalarBinaryLoop(F /*function*/) {
  return
      [](const Tile& tile, const LoopParameters&) { return EachBinary<T, kUnrolling>(tile, F()); };
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_TILE_SWEEP_H_
