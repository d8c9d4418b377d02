// Operators that pick the largest or smallest elements along an axis. They take float32, float64,
// int32, int64 and uint64.
#ifndef SANDERLING_OPS_REDUCTION_SELECTION_H_
#define SANDERLING_OPS_REDUCTION_SELECTION_H_

#include <cstdint>

#include "graph/op.h"
#include "kernels/reduction/selection.h"

namespace sanderling {

// ArgMax and ArgMin.
class ArgExtreme final : public Op {
 public:
  ArgExtreme(Extreme extreme, int64_t axis, bool keep_dims);

  Extreme extreme() const { return extreme_; }
  // May count from the back.
  int64_t axis() const { return axis_; }
  bool keep_dims() const { return keep_dims_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Extreme extreme_;
  int64_t axis_;
  bool keep_dims_;
};

// Inputs: x and the count. Outputs: the elements, best first, and their positions.
class TopK final : public Op {
 public:
  TopK(int64_t axis, bool largest);

  // May count from the back.
  int64_t axis() const { return axis_; }
  bool largest() const { return largest_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t axis_;
  bool largest_;
};

// What SelectTop writes, as vectors, for a kernel that ranks on its way to something else.
struct TopElements {
  TopElements(const TopSelection& selection, const void* elements);

  Tensor values;
  Tensor positions;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_REDUCTION_SELECTION_H_
