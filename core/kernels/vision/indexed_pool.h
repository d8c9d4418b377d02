#ifndef SANDERLING_KERNELS_VISION_INDEXED_POOL_H_
#define SANDERLING_KERNELS_VISION_INDEXED_POOL_H_

#include <cstddef>
#include <cstdint>

#include "kernels/convolution/window_geometry.h"
#include "tensor/element_type.h"

namespace sanderling {

// Max pooling of `planes` float32 or float64 images of one channel each, on all threads. An index
// counts over all planes, and is that of the first maximum, or -1 for a window that lies wholly in
// the padding. With `column_major`, the first spatial axis counts fastest.
void MaxPoolWithIndices(ElementType type, const WindowGeometry& geometry, size_t planes,
                        bool column_major, const void* in, void* out, int64_t* indices);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_VISION_INDEXED_POOL_H_
