#ifndef SANDERLING_KERNELS_CONVOLUTION_VANISHING_H_
#define SANDERLING_KERNELS_CONVOLUTION_VANISHING_H_

#include <span>

namespace sanderling {

// A float vanishes if it is not zero but below 2^-100, where its products with ordinary numbers
// begin to be subnormal.

// Whether some of `values` vanish, beside one that is at least 2^60 times as large.
bool SomeVanish(std::span<const float> values);
void ZeroVanishing(std::span<float> values);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_CONVOLUTION_VANISHING_H_
