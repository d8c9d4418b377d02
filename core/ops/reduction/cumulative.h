#ifndef SANDERLING_OPS_REDUCTION_CUMULATIVE_H_
#define SANDERLING_OPS_REDUCTION_CUMULATIVE_H_

#include "graph/op.h"
#include "kernels/reduction/accumulate.h"

namespace sanderling {

// CumSum, CumProd and LogCumSumExp. Inputs: a tensor of 32-bit or 64-bit numbers, and the axis.
class Cumulative final : public Op {
 public:
  explicit Cumulative(Accumulation how);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  Accumulation how_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_REDUCTION_CUMULATIVE_H_
