// The loops that fold float32 or float64 elements along an axis. Private to this folder.
//
// Sums are taken in blocks whose totals are then added, which keeps the rounding error of millions
// of terms near that of a thousand.
#ifndef SANDERLING_KERNELS_REDUCTION_FOLDS_H_
#define SANDERLING_KERNELS_REDUCTION_FOLDS_H_

#include <algorithm>
#include <cstddef>
#include <limits>

#include "base/function_ref.h"
#include "kernels/reduction/axis_view.h"
#include "kernels/simd/typed_vectors.h"

namespace sanderling {

struct Adding {
  template <class T>
  static constexpr T kIdentity = 0;
  template <class V>
  static V Merge(V a, V b) {
    return hn::Add(a, b);
  }
};

struct Multiplying {
  template <class T>
  static constexpr T kIdentity = 1;
  template <class V>
  static V Merge(V a, V b) {
    return hn::Mul(a, b);
  }
};

// These two pass NaN on: the pseudo forms keep one in `a`, and a mask of all ones is one.
struct Maximizing {
  template <class T>
  static constexpr T kIdentity = -std::numeric_limits<T>::infinity();
  template <class V>
  static V Merge(V a, V b) {
    if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
      return hn::Or(PseudoMax(a, b), NanLanes(b));
    } else {
      return hn::Max(a, b);
    }
  }
};

struct Minimizing {
  template <class T>
  static constexpr T kIdentity = std::numeric_limits<T>::infinity();
  template <class V>
  static V Merge(V a, V b) {
    return hn::Or(PseudoMin(a, b), NanLanes(b));
  }
};

struct Unchanged {
  template <class V>
  V operator()(V x, size_t /*column*/ = 0) const {
    return x;
  }
};

template <class Folding, class T>
HWY_INLINE T FoldLanes(Vector<T> lanes) {
  lanes = Folding::Merge(lanes, hn::Reverse2(kTag<T>, lanes));
  if constexpr (kWidth<T> == 4) lanes = Folding::Merge(lanes, hn::Shuffle1032(lanes));
  return hn::GetLane(lanes);
}

// Folds `map(x)` over `count` adjacent elements.
template <class Folding, class T, class Map = Unchanged>
HWY_INLINE T FoldRow(const T* in, size_t count, Map map = {}) {
  constexpr size_t kBlock = 2048;
  const Vector<T> identity = Spread(Folding::template kIdentity<T>);
  Vector<T> total = identity;
  while (count >= kStrip<T>) {
    const size_t block = std::min(count, kBlock) / kStrip<T> * kStrip<T>;
    Vector<T> parts[] = {identity, identity, identity, identity};
    SANDERLING_ROLLED
    for (const T* end = in + block; in != end; in += kStrip<T>) {
      for (size_t i = 0; i < kStripVectors; ++i) {
        parts[i] = Folding::Merge(parts[i], map(LoadVector(in + i * kWidth<T>)));
      }
    }
    total = Folding::Merge(total, Folding::Merge(Folding::Merge(parts[0], parts[1]),
                                                 Folding::Merge(parts[2], parts[3])));
    count -= block;
  }
  SANDERLING_ROLLED
  for (size_t i = 0; i < count; i += kWidth<T>) {
    total = Folding::Merge(total, FirstOr(count - i, map(LoadVector(in + i)), identity));
  }
  return FoldLanes<Folding, T>(total);
}

// Folds `map(x, column)` down each of `columns` columns, whose `rows > 0` rows are `stride` apart.
template <class Folding, class T, class Map = Unchanged>
HWY_INLINE void FoldColumns(const T* in, size_t rows, size_t stride, size_t columns, T* out,
                            Map map = {}) {
  // Few enough that a block's cache lines are still there when the next strip shares them.
  constexpr size_t kBlock = 64;
  const Vector<T> identity = Spread(Folding::template kIdentity<T>);
  for (size_t row = 0; row < rows; row += kBlock) {
    for (size_t column = 0; column < columns; column += kStrip<T>) {
      const T* from = in + row * stride + column;
      Vector<T> parts[] = {identity, identity, identity, identity};
      SANDERLING_ROLLED
      for (size_t left = std::min(kBlock, rows - row); left > 0; --left, from += stride) {
        for (size_t i = 0; i < kStripVectors; ++i) {
          const size_t lane = i * kWidth<T>;
          parts[i] = Folding::Merge(parts[i], map(LoadVector(from + lane), column + lane));
        }
      }
      for (size_t i = 0; i < kStripVectors; ++i) {
        const size_t at = column + i * kWidth<T>;
        if (at >= columns) break;
        if (row > 0) parts[i] = Folding::Merge(LoadVector(out + at), parts[i]);
        StoreUpTo(parts[i], out + at, columns - at);
      }
    }
  }
}

// Shares the lines of `view` among the threads, as calls `body(outer, column, columns)` on at most
// `width` neighbouring lines. `cost` is that of one element.
void ForColumns(const AxisView& view, size_t width, size_t cost,
                FunctionRef<void(size_t, size_t, size_t)> body);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_FOLDS_H_
