#ifndef SANDERLING_KERNELS_SIMD_VECTOR_POWER_H_
#define SANDERLING_KERNELS_SIMD_VECTOR_POWER_H_

#include "kernels/simd/simd.h"

namespace sanderling {

// C's `pow` on four floats. It works in float64, so a power that a float can hold is exact.
F32x4 Pow(F32x4 base, F32x4 exponent);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_VECTOR_POWER_H_
