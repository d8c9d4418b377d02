// The transforms of Winograd's algorithm along one axis, at the points 0, ±1, ±2, ±1/2 and
// infinity, in that order. Private to this folder.
#ifndef SANDERLING_KERNELS_CONVOLUTION_LINE_TRANSFORMS_H_
#define SANDERLING_KERNELS_CONVOLUTION_LINE_TRANSFORMS_H_

#include <cstddef>

#include "kernels/simd/simd.h"
#include "kernels/simd/vector_math.h"

namespace sanderling {

// Also the inputs of a tile. Its outputs and the taps of its filter add up to one more.
inline constexpr size_t kLinePoints = 8;
inline constexpr size_t kMaxLineTaps = 5;
inline constexpr size_t kMaxLineOutputs = 6;

using LineValues = F32x4[kLinePoints];

// The finite points' values of the polynomial whose coefficients are the taps, each over the
// product of its distances from the other points.
HWY_INLINE void EvaluateFilter(const F32x4 (&g)[kMaxLineTaps], LineValues& u) {
  const auto pair = [&](size_t index, F32x4 point, F32x4 scale) {
    const F32x4 square = point * point;
    const F32x4 even = MultiplyAdd(MultiplyAdd(g[4], square, g[2]), square, g[0]);
    const F32x4 odd = MultiplyAdd(g[3], square, g[1]) * point;
    u[index] = (even + odd) * scale;
    u[index + 1] = (even - odd) * scale;
  };
  u[0] = g[0];
  pair(1, Splat(1), Constant<-2.0F / 9>());
  pair(3, Constant<2.0F>(), Constant<1.0F / 90>());
  pair(5, Constant<0.5F>(), Constant<32.0F / 45>());
}

// Calls `store(vector)` for each point. Its coefficients are those of the polynomial whose roots
// are the other finite points.
template <class Store>
HWY_INLINE void EvaluateInputs(const LineValues& d, const Store& store) {
  const auto pair = [&](F32x4 even, F32x4 odd) {
    store(even + odd);
    store(even - odd);
  };
  store(MultiplyAdd(d[4] - d[2], Constant<5.25F>(), d[0] - d[6]));
  pair(MultiplySubtract(d[4], Constant<4.25F>(), d[2] + d[6]),
       MultiplySubtract(d[3], Constant<4.25F>(), d[1] + d[5]));
  const F32x4 middle = d[3] * Constant<-2.5F>();
  pair(MultiplySubtract(d[4], Constant<1.25F>(), MultiplyAdd(d[2], Constant<0.25F>(), d[6])),
       MultiplyAdd(d[1], Constant<0.5F>(), d[5] + d[5] + middle));
  pair(MultiplySubtract(d[4], Constant<5.0F>(), MultiplyAdd(d[2], Constant<4.0F>(), d[6])),
       MultiplyAdd(d[5], Constant<0.5F>(), d[1] + d[1] + middle));
  store(MultiplyAdd(d[3] - d[5], Constant<5.25F>(), d[7] - d[1]));
}

// Output `i` is the sum of each point's product times its `i`th power. Infinity adds to the last.
template <size_t kOutputs>
HWY_INLINE void Interpolate(const LineValues& m, F32x4 (&y)[kOutputs]) {
  const F32x4 evens[] = {m[1] + m[2], m[3] + m[4], m[5] + m[6]};
  const F32x4 odds[] = {m[1] - m[2], m[3] - m[4], m[5] - m[6]};
  const auto sum = [](const F32x4(&parts)[3], F32x4 power, F32x4 inverse) {
    return MultiplyAdd(parts[2], inverse, MultiplyAdd(parts[1], power, parts[0]));
  };
  y[0] = m[0] + evens[0] + evens[1] + evens[2];
  y[1] = sum(odds, Constant<2.0F>(), Constant<0.5F>());
  y[2] = sum(evens, Constant<4.0F>(), Constant<0.25F>());
  y[3] = sum(odds, Constant<8.0F>(), Constant<0.125F>());
  if constexpr (kOutputs == kMaxLineOutputs) {
    y[4] = sum(evens, Constant<16.0F>(), Constant<1.0F / 16>());
    y[5] = sum(odds, Constant<32.0F>(), Constant<1.0F / 32>());
  }
  y[kOutputs - 1] += m[7];
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_CONVOLUTION_LINE_TRANSFORMS_H_
