#ifndef SANDERLING_OPS_ATTENTION_LINEAR_ATTENTION_H_
#define SANDERLING_OPS_ATTENTION_LINEAR_ATTENTION_H_

#include <cstdint>

#include "graph/op.h"
#include "kernels/attention/linear_attention.h"

namespace sanderling {

// Inputs, all float32: query, key, value, and optionally the past state, the decay and the rate.
// The last two decide the rule of the update. Outputs: the result, the state, and with
// `keeps_trajectory` the state after each step.
// Each of the `heads` of values has a state; queries and keys may have fewer heads.
class LinearAttention final : public Op {
 public:
  // A `scale` of 0 stands for one over the root of the key size.
  LinearAttention(int64_t query_heads, int64_t heads, float scale, bool keeps_trajectory);

  // For concrete inputs.
  LinearAttentionJob JobFor(const Inputs& in) const;

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t query_heads_;
  int64_t heads_;
  float scale_;
  bool keeps_trajectory_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_ATTENTION_LINEAR_ATTENTION_H_
