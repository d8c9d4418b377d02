#ifndef SANDERLING_OPS_SIGNAL_TIME_WARPING_H_
#define SANDERLING_OPS_SIGNAL_TIME_WARPING_H_

#include "graph/op.h"

namespace sanderling {

// The path of least cost through a float32 matrix, from its first element to its last, by steps to
// the next row, the next column or both. The result is int32 [2, steps]: the rows, and the columns.
// The matrix may have a first axis of size 1.
class DynamicTimeWarping final : public Op {
 public:
  DynamicTimeWarping();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_SIGNAL_TIME_WARPING_H_
