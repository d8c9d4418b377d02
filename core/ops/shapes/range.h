#ifndef SANDERLING_OPS_SHAPES_RANGE_H_
#define SANDERLING_OPS_SHAPES_RANGE_H_

#include "graph/builder.h"

namespace sanderling {

// Inputs: start, limit, step: scalars of one type among float32, float64, int32 and int64.
class Range final : public Op {
 public:
  Range();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// The int64 vector 0, 1, ..., `count` - 1, where `count` has one element.
Wire CountUpTo(Builder& builder, Wire count);

}  // namespace sanderling

#endif  // SANDERLING_OPS_SHAPES_RANGE_H_
