#ifndef SANDERLING_OPS_REDUCTION_LIKELIHOOD_LOSS_H_
#define SANDERLING_OPS_REDUCTION_LIKELIHOOD_LOSS_H_

#include <cstdint>
#include <optional>

#include "graph/op.h"

namespace sanderling {

enum class LossReduction : uint8_t { kMean, kSum, kNone };

// The negative log-likelihood. Inputs: log-probabilities [n, classes, ...] of float32 or float64,
// labels [n, ...], and optionally a weight for each class.
class LikelihoodLoss final : public Op {
 public:
  LikelihoodLoss(LossReduction reduction, std::optional<int64_t> ignored_label);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  LossReduction reduction_;
  std::optional<int64_t> ignored_label_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_REDUCTION_LIKELIHOOD_LOSS_H_
