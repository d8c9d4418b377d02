// The floats of 16 bits or fewer, to and from float32.
#ifndef SANDERLING_KERNELS_ELEMENTWISE_SMALL_FLOATS_H_
#define SANDERLING_KERNELS_ELEMENTWISE_SMALL_FLOATS_H_

#include <cstddef>

#include "kernels/elementwise/convert.h"

namespace sanderling {

void DecodeSmallFloats(ElementType type, const void* source, float* target, size_t count);
void EncodeSmallFloats(const float* source, ElementType type, void* target, size_t count,
                       Narrowing narrowing);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_SMALL_FLOATS_H_
