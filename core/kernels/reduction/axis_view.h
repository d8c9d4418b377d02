#ifndef SANDERLING_KERNELS_REDUCTION_AXIS_VIEW_H_
#define SANDERLING_KERNELS_REDUCTION_AXIS_VIEW_H_

#include <cstddef>

#include "tensor/shape.h"

namespace sanderling {

// A row-major tensor seen as [outer, extent, inner], by a kernel that works along the middle axis.
// The `extent` elements that share their other two indices are a line.
struct AxisView {
  size_t outer;
  size_t extent;
  size_t inner;

  // With axes [first, last) of `shape` as the middle one.
  static AxisView Of(const Shape& shape, size_t first, size_t last) {
    return {shape.Count(0, first), shape.Count(first, last), shape.Count(last)};
  }

  size_t lines() const { return outer * inner; }
  // The offset of the first element of a line. The others follow `inner` apart.
  size_t Start(size_t line) const { return line / inner * extent * inner + line % inner; }
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_AXIS_VIEW_H_
