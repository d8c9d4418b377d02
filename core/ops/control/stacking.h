// Between a tensor and its slices along one axis, for the operators that iterate.
#ifndef SANDERLING_OPS_CONTROL_STACKING_H_
#define SANDERLING_OPS_CONTROL_STACKING_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "graph/fact.h"

namespace sanderling {

// Each of these drops or adds the axis, which may count from the back.
Tensor SliceAt(const Tensor& tensor, int64_t axis, size_t index);
Fact SliceOf(const Fact& fact, int64_t axis);
Fact StackOf(const Fact& slice, int64_t axis, Dim count);

// `slices` must have one shape. If there are none, `slice` tells what it can of the shape.
Tensor Stack(std::span<const Value> slices, int64_t axis, const Fact& slice);

}  // namespace sanderling

#endif  // SANDERLING_OPS_CONTROL_STACKING_H_
