// Element-wise functions on runs of floats, on the calling thread. The result may be an operand.
// Like every kernel, they may read a vector's length past the end of an operand.
#ifndef SANDERLING_KERNELS_ELEMENTWISE_ELEMENTWISE_H_
#define SANDERLING_KERNELS_ELEMENTWISE_ELEMENTWISE_H_

#include <cstddef>

#include "kernels/elementwise/functions.h"

namespace sanderling {

// For the kinds that take floats and give floats.
void ApplyBinary(BinaryKind kind, const float* a, const float* b, float* result, size_t count);
void ApplyBinary(BinaryKind kind, const float* a, float b, float* result, size_t count);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_ELEMENTWISE_H_
