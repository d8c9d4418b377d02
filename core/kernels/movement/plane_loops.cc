#include "kernels/movement/plane_loops.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernels/movement/byte_runs.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"

namespace sanderling {

namespace {

using Axis = StridedCopy::Axis;
using Plane = StridedCopy::Plane;
using PlaneLoop = StridedCopy::PlaneLoop;

template <class T>
constexpr hn::Full128<T> kTag;
template <class T>
constexpr size_t kSide = kVectorBytes / sizeof(T);

template <class T>
HWY_INLINE hn::Vec128<T> LoadVector(const std::byte* from) {
  return hn::LoadU(kTag<T>, reinterpret_cast<const T*>(from));
}

template <class T>
HWY_INLINE void StoreVector(hn::Vec128<T> vector, std::byte* to) {
  hn::StoreU(vector, kTag<T>, reinterpret_cast<T*>(to));
}

HWY_INLINE ptrdiff_t Times(size_t count, ptrdiff_t stride) {
  return static_cast<ptrdiff_t>(count) * stride;
}

template <size_t Bytes>
HWY_INLINE void CopyAlongRows(const Plane& plane, const std::byte* from, std::byte* to) {
  const auto [rows, columns, item_bytes] = plane;
  for (size_t row = 0; row < rows.size; ++row) {
    ptrdiff_t source = Times(row, rows.from_stride);
    ptrdiff_t target = Times(row, rows.to_stride);
#pragma clang loop vectorize(disable) unroll_count(Bytes == 0 ? 1 : 4)
    for (size_t column = 0; column < columns.size; ++column) {
      CopyItem<Bytes>(from + source, to + target, item_bytes);
      source += columns.from_stride;
      target += columns.to_stride;
    }
  }
}

template <size_t Bytes>
HWY_NOINLINE void CopyItems(const Plane& plane, const std::byte* from, std::byte* to) {
  // Starting a row costs as much as several items. So short ones are copied down their columns, in
  // bands whose cache lines are still there for the next column.
  constexpr size_t kShortRow = 8;
  constexpr size_t kBand = 64;
  const Axis rows = plane.rows;
  const bool turns = plane.columns.size < std::min(kShortRow, rows.size);
  const size_t band = turns ? kBand : rows.size;
  for (size_t row = 0; row < rows.size; row += band) {
    const Axis part{std::min(band, rows.size - row), rows.from_stride, rows.to_stride};
    CopyAlongRows<Bytes>(
        {turns ? plane.columns : part, turns ? part : plane.columns, plane.item_bytes},
        from + Times(row, rows.from_stride), to + Times(row, rows.to_stride));
  }
}

// One channel of pixels of a few words, from them or to them. Constant strides need no arithmetic.
template <size_t kFromWords, size_t kToWords>
void CopyChannel(const Plane& plane, const std::byte* from, std::byte* to) {
  constexpr size_t kWord = sizeof(uint32_t);
  constexpr size_t kTurn = 8;
  const auto [rows, columns, item_bytes] = plane;
  for (size_t row = 0; row < rows.size; ++row) {
    const std::byte* source = from + Times(row, rows.from_stride);
    std::byte* target = to + Times(row, rows.to_stride);
    size_t left = columns.size;
#pragma nounroll
    for (; left > kTurn; left -= kTurn) {
      SANDERLING_OPAQUE(source);
      SANDERLING_OPAQUE(target);
      Unroll<kTurn>([&](auto i) {
        CopyFixed<kWord>(source + i * kFromWords * kWord, target + i * kToWords * kWord);
      });
      source += kTurn * kFromWords * kWord;
      target += kTurn * kToWords * kWord;
    }
    CopyItems<kWord>({{}, {left, columns.from_stride, columns.to_stride}, kWord}, source, target);
  }
}

// Each row is every other word of its source.
void CopyEvenWords(const Plane& plane, const std::byte* from, std::byte* to) {
  const auto [rows, columns, item_bytes] = plane;
  if (columns.size < kLanes) return CopyItems<sizeof(uint32_t)>(plane, from, to);
  for (size_t row = 0; row < rows.size; ++row) {
#pragma nounroll
    for (size_t next = 0; next < columns.size; next += kLanes) {
      const size_t start = std::min(next, columns.size - kLanes) * sizeof(uint32_t);
      const std::byte* source = from + Times(row, rows.from_stride) + 2 * start;
      // The second vector ends with the last word that is wanted.
      const auto low = LoadVector<uint32_t>(source);
      const auto high = LoadVector<uint32_t>(source + kVectorBytes - sizeof(uint32_t));
      StoreVector<uint32_t>(hn::ConcatEven(kTag<uint32_t>, hn::Reverse2(kTag<uint32_t>, high), low),
                            to + Times(row, rows.to_stride) + start);
    }
  }
}

// Each row repeats one item.
template <class T>
void FillRows(const Plane& plane, const std::byte* from, std::byte* to) {
  const Axis rows = plane.rows;
  const size_t bytes = plane.columns.size * sizeof(T);
  if (bytes < kVectorBytes) return CopyItems<sizeof(T)>(plane, from, to);
  for (size_t row = 0; row < rows.size; ++row) {
    T item;
    std::memcpy(&item, from + Times(row, rows.from_stride), sizeof(T));
    const auto vector = hn::Set(kTag<T>, item);
    std::byte* target = to + Times(row, rows.to_stride);
    for (size_t i = 0; i + kVectorBytes < bytes; i += kVectorBytes) {
      StoreVector<T>(vector, target + i);
    }
    StoreVector<T>(vector, target + bytes - kVectorBytes);
  }
}

// A perfect shuffle of the vectors, done log2(side) times, is a transposition.
template <class T>
HWY_INLINE void TransposeSquare(const std::byte* from, ptrdiff_t from_stride, std::byte* to,
                                ptrdiff_t to_stride) {
  constexpr size_t kCount = kSide<T>;
  hn::Vec128<T> lines[kCount];
#pragma unroll
  for (size_t i = 0; i < kCount; ++i) lines[i] = LoadVector<T>(from + Times(i, from_stride));
#pragma unroll
  for (size_t round = 1; round < kCount; round *= 2) {
    hn::Vec128<T> shuffled[kCount];
#pragma unroll
    for (size_t i = 0; i < kCount / 2; ++i) {
      shuffled[2 * i] = hn::InterleaveLower(kTag<T>, lines[i], lines[i + kCount / 2]);
      shuffled[2 * i + 1] = hn::InterleaveUpper(kTag<T>, lines[i], lines[i + kCount / 2]);
    }
#pragma unroll
    for (size_t i = 0; i < kCount; ++i) lines[i] = shuffled[i];
  }
#pragma unroll
  for (size_t i = 0; i < kCount; ++i) StoreVector<T>(lines[i], to + Times(i, to_stride));
}

// The last square along each axis steps back over its neighbour, so there are no remainders.
template <class T>
void TransposeSquares(const Plane& plane, const std::byte* from, std::byte* to) {
  // Each line across a panel keeps one cache line live, until all of it is used. Those that lie far
  // apart may all fall in one set of the cache, so a panel runs along the lines of that side.
  constexpr size_t kPanelLines = 32;
  // Squares of two items would not repay a turn of the loops, and so go in fours.
  constexpr size_t kStep = std::max<size_t>(kSide<T>, 4);
  if (std::min(plane.rows.size, plane.columns.size) < kStep)
    return CopyItems<sizeof(T)>(plane, from, to);
  const ptrdiff_t from_stride = plane.columns.from_stride;
  const ptrdiff_t to_stride = plane.rows.to_stride;
  const bool along_source = std::abs(from_stride) > std::abs(to_stride);
  const Axis across = along_source ? plane.columns : plane.rows;
  const Axis along = along_source ? plane.rows : plane.columns;
  for (size_t panel = 0; panel < along.size; panel += kPanelLines) {
    const size_t panel_end = std::min(panel + kPanelLines, along.size);
    for (size_t next_line = 0; next_line < across.size; next_line += kStep) {
      const size_t line = std::min(next_line, across.size - kStep);
#pragma nounroll
      for (size_t next = panel; next < panel_end; next += kStep) {
        const size_t at = std::min(next, along.size - kStep);
        Unroll<kStep * kStep / (kSide<T> * kSide<T>)>([&](auto i) {
          const size_t x = line + i / 2 * kSide<T>;
          const size_t y = at + i % 2 * kSide<T>;
          TransposeSquare<T>(
              from + Times(x, across.from_stride) + Times(y, along.from_stride), from_stride,
              to + Times(x, across.to_stride) + Times(y, along.to_stride), to_stride);
        });
      }
    }
  }
}

// From a few planar channels, the columns, to packed pixels.
template <class T, size_t Channels>
void Interleave(const Plane& plane, const std::byte* from, std::byte* to) {
  const size_t pixels = plane.rows.size;
  const ptrdiff_t stride = plane.columns.from_stride;
  if (pixels < kSide<T>) return CopyItems<sizeof(T)>(plane, from, to);
#pragma nounroll
  for (size_t next = 0; next < pixels; next += kSide<T>) {
    const size_t pixel = std::min(next, pixels - kSide<T>);
    const auto channel = [&](size_t index) {
      return LoadVector<T>(from + Times(index, stride) + pixel * sizeof(T));
    };
    T* target = reinterpret_cast<T*>(to) + pixel * Channels;
    if constexpr (Channels == 2) {
      hn::StoreInterleaved2(channel(0), channel(1), kTag<T>, target);
    } else if constexpr (Channels == 3) {
      hn::StoreInterleaved3(channel(0), channel(1), channel(2), kTag<T>, target);
    } else {
      hn::StoreInterleaved4(channel(0), channel(1), channel(2), channel(3), kTag<T>, target);
    }
  }
}

// From packed pixels to a few planar channels, the rows.
template <class T, size_t Channels>
void Deinterleave(const Plane& plane, const std::byte* from, std::byte* to) {
  const size_t pixels = plane.columns.size;
  const ptrdiff_t stride = plane.rows.to_stride;
  if (pixels < kSide<T>) return CopyItems<sizeof(T)>(plane, from, to);
#pragma nounroll
  for (size_t next = 0; next < pixels; next += kSide<T>) {
    const size_t pixel = std::min(next, pixels - kSide<T>);
    const T* source = reinterpret_cast<const T*>(from) + pixel * Channels;
    hn::Vec128<T> channels[Channels];
    if constexpr (Channels == 2) {
      hn::LoadInterleaved2(kTag<T>, source, channels[0], channels[1]);
    } else if constexpr (Channels == 3) {
      hn::LoadInterleaved3(kTag<T>, source, channels[0], channels[1], channels[2]);
    } else {
      hn::LoadInterleaved4(kTag<T>, source, channels[0], channels[1], channels[2], channels[3]);
    }
    for (size_t i = 0; i < Channels; ++i) {
      StoreVector<T>(channels[i], to + Times(i, stride) + pixel * sizeof(T));
    }
  }
}

template <class T>
PlaneLoop TransposingLoopOf(const Plane& plane) {
  const auto& [rows, columns, item_bytes] = plane;
  if (std::min(rows.size, columns.size) >= kSide<T>) return TransposeSquares<T>;
  if (rows.size >= kSide<T> && rows.to_stride == Times(columns.size, sizeof(T))) {
    if (columns.size == 2) return Interleave<T, 2>;
    if (columns.size == 3) return Interleave<T, 3>;
    if constexpr (kSide<T> > 4) {
      if (columns.size == 4) return Interleave<T, 4>;
    }
  }
  if (columns.size >= kSide<T> && columns.from_stride == Times(rows.size, sizeof(T))) {
    if (rows.size == 2) return Deinterleave<T, 2>;
    if (rows.size == 3) return Deinterleave<T, 3>;
    if constexpr (kSide<T> > 4) {
      if (rows.size == 4) return Deinterleave<T, 4>;
    }
  }
  return nullptr;
}

PlaneLoop WordLoop(const Axis& columns) {
  constexpr size_t kLeastColumns = 16;
  constexpr PlaneLoop kReading[] = {CopyEvenWords, CopyChannel<3, 1>, CopyChannel<4, 1>};
  constexpr PlaneLoop kWriting[] = {CopyChannel<1, 2>, CopyChannel<1, 3>, CopyChannel<1, 4>};
  for (ptrdiff_t words = 2; words <= 4 && columns.size >= kLeastColumns; ++words) {
    if (columns.from_stride == 4 * words && columns.to_stride == 4) return kReading[words - 2];
    if (columns.from_stride == 4 && columns.to_stride == 4 * words) return kWriting[words - 2];
  }
  return CopyItems<4>;
}

}  // namespace

PlaneLoop TransposingLoop(const Plane& plane) {
  const auto item = static_cast<ptrdiff_t>(plane.item_bytes);
  if (plane.rows.from_stride != item || plane.columns.to_stride != item) return nullptr;
  if (plane.columns.from_stride == 0) return nullptr;
  // Pictures, which have few channels, are bytes or floats.
  if (item == 1) return TransposingLoopOf<uint8_t>(plane);
  if (item == 4) return TransposingLoopOf<uint32_t>(plane);
  const size_t side = std::min(plane.rows.size, plane.columns.size);
  if (item == 2 && side >= kSide<uint16_t>) return TransposeSquares<uint16_t>;
  if (item == 8 && side >= kSide<uint64_t>) return TransposeSquares<uint64_t>;
  return nullptr;
}

PlaneLoop PlainLoop(const Plane& plane) {
  const bool fills = plane.columns.from_stride == 0 &&
                     plane.columns.to_stride == static_cast<ptrdiff_t>(plane.item_bytes);
  switch (plane.item_bytes) {
    case 1:
      return fills ? FillRows<uint8_t> : CopyItems<1>;
    case 2:
      return fills ? FillRows<uint16_t> : CopyItems<2>;
    case 4:
      return fills ? FillRows<uint32_t> : WordLoop(plane.columns);
    case 8:
      return fills ? FillRows<uint64_t> : CopyItems<8>;
    case kVectorBytes:
      return CopyItems<kVectorBytes>;
    default:
      return CopyItems<0>;
  }
}

}  // namespace sanderling
