// What the operators that move data share when they make their kernels.
#ifndef SANDERLING_OPS_MOVEMENT_COPY_KERNELS_H_
#define SANDERLING_OPS_MOVEMENT_COPY_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "graph/op.h"
#include "kernels/indexing/indexing.h"
#include "kernels/movement/strided_copy.h"

namespace sanderling {

// A kernel that applies `copy` from input 0 to output 0.
Kernel CopyKernel(const StridedCopy& copy);

// A kernel whose output is the box of `sizes` at `from` in input 0, in row-major order. It is a
// view if the box is contiguous there.
Kernel ReadBox(ElementType type, std::span<const int64_t> sizes, Placement from);

// The strides with which a tensor of `shape` is read when it is broadcast to `rank` axes.
Shape BroadcastStrides(const Shape& shape, size_t rank);

// The copies between a tensor of shape `whole` and its part `part`, which starts at `start` along
// `axis`.
StridedCopy CopyIntoWhole(ElementType type, const Shape& part, const Shape& whole, size_t axis,
                          int64_t start);
StridedCopy CopyOutOfWhole(ElementType type, const Shape& part, const Shape& whole, size_t axis,
                           int64_t start);

// A concrete tensor as runs that are the entries along `axis`.
RunLayout RunsAlong(const Fact& data, size_t axis);

// `kernel` with scratch memory for `count` positions.
Kernel WithPositions(Kernel kernel, size_t count);

// Fails unless `indices` is a tensor of int32 or int64.
void RequireIndexType(const Fact& indices);

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_COPY_KERNELS_H_
