// The transforms of Winograd's algorithm, at the points 0, ±1/√2, ±√2 and infinity. Points that are
// each other's reciprocals keep the coefficients near 1, and with them the rounding errors small.
// Each transform is an object, so that its coefficients are loaded once and stay in registers.
#ifndef SANDERLING_KERNELS_CONVOLUTION_WINOGRAD_TRANSFORMS_H_
#define SANDERLING_KERNELS_CONVOLUTION_WINOGRAD_TRANSFORMS_H_

#include <cstddef>
#include <numbers>

#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"
#include "kernels/simd/vector_math.h"

namespace sanderling {

// Along each axis, which is also the side of a tile of inputs.
inline constexpr size_t kPoints = 6;

// The side of a tile of outputs.
constexpr size_t TileSide(size_t taps) { return kPoints + 1 - taps; }

struct WinogradPoints {
  F32x4 near = Constant<std::numbers::sqrt2_v<float> / 2>();
  F32x4 far = Constant<std::numbers::sqrt2_v<float>>();
  F32x4 half = Constant<0.5F>();  // The square of `near`; that of `far` is 2.
};

// The values of the polynomial whose coefficients are the taps.
template <size_t kTaps>
struct FilterTransform : WinogradPoints {
  HWY_INLINE void operator()(const F32x4 (&g)[kTaps], F32x4 (&u)[kPoints]) const {
    constexpr bool kLong = kTaps == 5;
    const F32x4 last = g[kTaps - 1];
    const F32x4 odd = g[kTaps - 2];
    const F32x4 near_even = MultiplyAdd(kLong ? MultiplyAdd(last, half, g[2]) : last, half, g[0]);
    const F32x4 near_odd = kLong ? MultiplyAdd(odd, half, g[1]) : odd;
    const F32x4 far_rest = kLong ? last + last + g[2] : last;
    const F32x4 far_even = far_rest + far_rest + g[0];
    const F32x4 far_odd = kLong ? odd + odd + g[1] : odd;
    u[0] = g[0];
    u[1] = MultiplyAdd(near_odd, near, near_even);
    u[2] = MultiplySubtract(near_odd, near, near_even);
    u[3] = MultiplyAdd(far_odd, far, far_even);
    u[4] = MultiplySubtract(far_odd, far, far_even);
    u[5] = last;
  }
};

struct InputTransform : WinogradPoints {
  HWY_INLINE void operator()(const F32x4 (&d)[kPoints], F32x4 (&v)[kPoints]) const {
    const F32x4 near_even = d[4] - (d[2] + d[2]);
    const F32x4 near_odd = d[3] - (d[1] + d[1]);
    const F32x4 far_even = MultiplySubtract(d[2], half, d[4]);
    const F32x4 far_odd = MultiplySubtract(d[1], half, d[3]);
    v[0] = MultiplySubtract(d[2], half, d[0]) + near_even;
    v[1] = MultiplyAdd(near_odd, near, near_even);
    v[2] = MultiplySubtract(near_odd, near, near_even);
    v[3] = MultiplyAdd(far_odd, far, far_even);
    v[4] = MultiplySubtract(far_odd, far, far_even);
    v[5] = d[5] - MultiplyAdd(d[3], half, far_odd + far_odd);
  }
};

// Interpolates, dividing each point's value by the product of its distances from the others.
template <size_t kOutputs>
struct OutputTransform {
  F32x4 near_scale = Constant<-2.0F / 3>();
  F32x4 far_scale = Constant<1.0F / 6>();
  F32x4 near_odd_scale = Constant<-std::numbers::sqrt2_v<float> / 3>();
  F32x4 far_odd_scale = Constant<std::numbers::sqrt2_v<float> / 6>();
  F32x4 half = Constant<0.5F>();

  HWY_INLINE void operator()(const F32x4 (&m)[kPoints], F32x4 (&y)[kOutputs]) const {
    const F32x4 near_even = (m[1] + m[2]) * near_scale;
    const F32x4 near_odd = (m[1] - m[2]) * near_odd_scale;
    const F32x4 far_even = (m[3] + m[4]) * far_scale;
    const F32x4 far_odd = (m[3] - m[4]) * far_odd_scale;
    y[0] = m[0] + near_even + far_even;
    y[1] = near_odd + far_odd;
    if constexpr (kOutputs == 4) {
      y[2] = MultiplyAdd(near_even, half, far_even + far_even);
      y[3] = MultiplyAdd(near_odd, half, far_odd + far_odd);
    }
    y[kOutputs - 1] += m[5];
  }
};

// A square of vectors in memory.
struct Square {
  const float* data;
  size_t row_step;
  size_t column_step;
};

// Applies `transform` along both axes, and then calls `store(y, x, vector)` in row-major order. A
// square does not fit the registers, so the half-way values wait in memory.
template <size_t kIn, size_t kOut, class Transform, class Store>
HWY_INLINE void TransformSquare(const Transform& transform, Square from, const Store& store) {
  F32x4 half_way[kOut][kIn];
  F32x4 in[kIn];
  F32x4 out[kOut];
#pragma clang loop unroll(disable)
  for (size_t x = 0; x < kIn; ++x) {
    const float* column = from.data + x * from.column_step;
    Unroll<kIn>([&](auto y) {
      if (y > 0) column += from.row_step;
      SANDERLING_OPAQUE(column);
      in[y] = Load4(column);
    });
    transform(in, out);
    Unroll<kOut>([&](auto y) { half_way[y][x] = out[y]; });
  }
#pragma clang loop unroll(disable)
  for (size_t y = 0; y < kOut; ++y) {
    transform(half_way[y], out);
    Unroll<kOut>([&](auto x) { store(y, x, out[x]); });
  }
}

// Stores the transformed vectors `step` apart. They may overwrite `from`.
template <size_t kIn, size_t kOut, class Transform>
HWY_INLINE void StoreSquare(const Transform& transform, Square from, float* to, size_t step) {
  TransformSquare<kIn, kOut>(transform, from, [&](size_t, size_t, F32x4 value) {
    Store4(value, to);
    to += step;
    SANDERLING_OPAQUE(to);
  });
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_CONVOLUTION_WINOGRAD_TRANSFORMS_H_
