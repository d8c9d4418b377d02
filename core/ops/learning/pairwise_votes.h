#ifndef SANDERLING_OPS_LEARNING_PAIRWISE_VOTES_H_
#define SANDERLING_OPS_LEARNING_PAIRWISE_VOTES_H_

#include <cstddef>

#include "graph/op.h"

namespace sanderling {

// Inputs: float64 kernel values [rows, support vectors], and float32 vectors of the coefficients,
// the offsets and optionally Platt's slopes and offsets. Outputs: the int64 winner of each row, and
// float64 scores: of the pairs, or with Platt's numbers the probabilities of the classes.
class PairwiseVotes final : public Op {
 public:
  explicit PairwiseVotes(const Ints& vectors_per_class);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  size_t classes_;
  Ints first_vector_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_LEARNING_PAIRWISE_VOTES_H_
