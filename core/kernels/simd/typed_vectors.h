// The vocabulary of simd.h for kernels that are templates over their element type.
#ifndef SANDERLING_KERNELS_SIMD_TYPED_VECTORS_H_
#define SANDERLING_KERNELS_SIMD_TYPED_VECTORS_H_

#include <cstddef>
#include <type_traits>

#include "kernels/simd/simd.h"

// Before a loop that the compiler should neither unroll nor vectorise: that would only add bytes.
#define SANDERLING_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

namespace sanderling {

template <class T>
using Vector = hn::Vec128<T>;
template <class T>
inline constexpr hn::Full128<T> kTag;
template <class T>
inline constexpr size_t kWidth = 16 / sizeof(T);

// A strip is a cache line: enough vectors to hide the latency of an addition, and no more than may
// be read past the end of a tensor.
inline constexpr size_t kStripVectors = 4;
template <class T>
inline constexpr size_t kStrip = kStripVectors * kWidth<T>;

template <class T>
HWY_INLINE Vector<T> LoadVector(const T* from) {
  return hn::LoadU(kTag<T>, from);
}

template <class T>
HWY_INLINE void StoreVector(Vector<T> vector, T* to) {
  hn::StoreU(vector, kTag<T>, to);
}

template <class T>
HWY_INLINE Vector<T> Spread(T value) {
  return hn::Set(kTag<T>, value);
}

// The vector whose lane `i` is `from[offset_of(i)]`.
template <class T, class Offset>
HWY_INLINE Vector<T> GatherLanes(const T* from, const Offset& offset_of) {
  if constexpr (kWidth<T> == 2) {
    return hn::Dup128VecFromValues(kTag<T>, from[offset_of(0)], from[offset_of(1)]);
  } else {
    return hn::Dup128VecFromValues(kTag<T>, from[offset_of(0)], from[offset_of(1)],
                                   from[offset_of(2)], from[offset_of(3)]);
  }
}

// Stores the first `count > 0` lanes, or all if `count` is more.
template <class T>
HWY_INLINE void StoreUpTo(Vector<T> vector, T* to, size_t count) {
  if constexpr (std::is_same_v<T, float>) {
    StoreFirst(vector, to, count);
  } else {
    hn::StoreN(vector, kTag<T>, to, count);
  }
}

// The first `count` lanes of `vector`, and the others of `rest`. `count` is small.
template <class V>
HWY_INLINE V FirstOr(size_t count, V vector, V rest) {
  return hn::IfThenElse(hn::FirstN(hn::DFromV<V>(), count), vector, rest);
}

// All ones where `x` is NaN, else zero.
template <class V>
HWY_INLINE V NanLanes(V x) {
  return hn::VecFromMask(hn::DFromV<V>(), hn::IsNaN(x));
}

HWY_INLINE Vector<double> MultiplyAdd(Vector<double> a, Vector<double> b, Vector<double> c) {
#ifdef __wasm_relaxed_simd__
  return Vector<double>{wasm_f64x2_relaxed_madd(a.raw, b.raw, c.raw)};
#else
  return hn::Add(hn::Mul(a, b), c);
#endif
}

HWY_INLINE Vector<double> PseudoMin(Vector<double> x, Vector<double> bound) {
  return hn::IfThenElse(hn::Lt(bound, x), bound, x);
}

HWY_INLINE Vector<double> PseudoMax(Vector<double> x, Vector<double> bound) {
  return hn::IfThenElse(hn::Lt(x, bound), bound, x);
}

// Stores `make(i)`, the vector of elements from `i` on, for all `count` elements of `out`.
template <class T, class Make>
HWY_INLINE void FillRow(T* out, size_t count, Make make) {
  size_t i = 0;
  if constexpr (std::is_same_v<T, float>) {
    SANDERLING_ROLLED
    for (; i + kStrip<T> <= count; i += kStrip<T>) {
      for (size_t lane = 0; lane < kStrip<T>; lane += kWidth<T>) {
        StoreVector(make(i + lane), out + i + lane);
      }
    }
  }
  SANDERLING_ROLLED
  for (; i < count; i += kWidth<T>) StoreUpTo(make(i), out + i, count - i);
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_TYPED_VECTORS_H_
