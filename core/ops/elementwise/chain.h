#ifndef SANDERLING_OPS_ELEMENTWISE_CHAIN_H_
#define SANDERLING_OPS_ELEMENTWISE_CHAIN_H_

#include <vector>

#include "ops/elementwise/elementwise.h"

namespace sanderling {

// Several float32 Unary and Binary nodes as one, which passes over memory once and gives the same
// bits. Its inputs broadcast.
class ElementwiseChain final : public ChainableOp {
 public:
  // Within the limits of ChainProgram and BroadcastPlan.
  explicit ElementwiseChain(std::vector<ChainStep> steps);

  std::vector<ChainStep> Steps() const override { return steps_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  std::vector<ChainStep> steps_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_ELEMENTWISE_CHAIN_H_
