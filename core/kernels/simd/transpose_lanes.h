#ifndef SANDERLING_KERNELS_SIMD_TRANSPOSE_LANES_H_
#define SANDERLING_KERNELS_SIMD_TRANSPOSE_LANES_H_

#include "kernels/simd/simd.h"

namespace sanderling {

// Exchanges lane `i` of vector `j` with lane `j` of vector `i`.
HWY_INLINE void TransposeLanes(F32x4 (&square)[kLanes]) {
  const F32x4 low01 = hn::InterleaveLower(kF32, square[0], square[1]);
  const F32x4 high01 = hn::InterleaveUpper(kF32, square[0], square[1]);
  const F32x4 low23 = hn::InterleaveLower(kF32, square[2], square[3]);
  const F32x4 high23 = hn::InterleaveUpper(kF32, square[2], square[3]);
  square[0] = hn::ConcatLowerLower(kF32, low23, low01);
  square[1] = hn::ConcatUpperUpper(kF32, low23, low01);
  square[2] = hn::ConcatLowerLower(kF32, high23, high01);
  square[3] = hn::ConcatUpperUpper(kF32, high23, high01);
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_TRANSPOSE_LANES_H_
