// The innermost loops of StridedCopy.
#ifndef SANDERLING_KERNELS_MOVEMENT_PLANE_LOOPS_H_
#define SANDERLING_KERNELS_MOVEMENT_PLANE_LOOPS_H_

#include "kernels/movement/strided_copy.h"

namespace sanderling {

// A loop that transposes `plane` in vector registers, or null if there is none for it. The loop
// also takes a part of `plane` that is cut short along its longer axis.
StridedCopy::PlaneLoop TransposingLoop(const StridedCopy::Plane& plane);

// A loop for any plane with the strides of this one.
StridedCopy::PlaneLoop PlainLoop(const StridedCopy::Plane& plane);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_MOVEMENT_PLANE_LOOPS_H_
