#ifndef SANDERLING_OPS_ELEMENTWISE_CHAIN_H_
#define SANDERLING_OPS_ELEMENTWISE_CHAIN_H_

#include <optional>
#include <string>
#include <vector>

#include "graph/op.h"
#include "kernels/elementwise/chain.h"

namespace sanderling {

// Several float32 Unary and Binary nodes as one, which passes over memory once and gives the same
// bits. Its inputs broadcast.
class ElementwiseChain final : public Op {
 public:
  // Within the limits of ChainProgram and BroadcastPlan.
  explicit ElementwiseChain(std::vector<ChainStep> steps);

  const std::vector<ChainStep>& steps() const { return steps_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<std::string> Attributes() const override;

 private:
  std::vector<ChainStep> steps_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_ELEMENTWISE_CHAIN_H_
