#ifndef SANDERLING_OPS_INDEXING_ONE_HOT_H_
#define SANDERLING_OPS_INDEXING_ONE_HOT_H_

#include <cstdint>

#include "graph/op.h"

namespace sanderling {

// Inputs: integer indices, depth, and the two values for off and on. An index that is out of range
// leaves its whole line off.
class OneHot final : public Op {
 public:
  OneHot(int64_t axis, bool counts_from_back);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t axis_;
  bool counts_from_back_;  // Whether a negative index may be in range.
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_INDEXING_ONE_HOT_H_
