#ifndef SANDERLING_OPS_ATTENTION_ATTENTION_H_
#define SANDERLING_OPS_ATTENTION_ATTENTION_H_

#include <array>

#include "graph/op.h"
#include "kernels/attention/attention.h"

namespace sanderling {

// Where a tensor of rank 4 has its batch, its heads, its positions and its features.
using AxisOrder = std::array<uint8_t, 4>;
inline constexpr AxisOrder kHeadsFirst{0, 1, 2, 3};
inline constexpr AxisOrder kPositionsFirst{0, 2, 1, 3};

struct AttentionOptions {
  float scale = 1;
  Causality causality = Causality::kNone;
  // Whether a query whose keys are all masked gives zeros, and not NaN.
  bool nan_as_zero = false;
  // Of the query, the key and the value. The features are last; in the key, the positions may be.
  std::array<AxisOrder, 3> inputs{kHeadsFirst, kHeadsFirst, kHeadsFirst};
  AxisOrder output = kHeadsFirst;
  // Unless it is 0, a scaled score `s` becomes `softcap * tanh(s / softcap)` before it is masked.
  float softcap = 0;
  // With spans: unless it is negative, a query sees only so many keys, up to its own.
  int64_t window = -1;
};

// softmax(scale * query key' + mask) value, without the full matrix of scores. Inputs: the query,
// the key and the value, and optionally a mask that broadcasts with [batch, heads, queries, keys].
// An operand with fewer heads shares each among consecutive ones of the others. An optional fifth
// has a sink for each head: one more score, whose value is zero. All are float32, though the CPU's
// lowering may leave a key and a value whose features are last in the type that they are stored in.
//
// A sixth, the spans, is int64 [batch, 2]: where each entry's first query is among its keys, and
// how many keys it has. So a step has the same shapes however full its cache is.
class Attention final : public Op {
 public:
  enum Operand : uint8_t { kQuery, kKey, kValue, kMask, kSinks, kSpans };

  explicit Attention(const AttentionOptions& options)
      : Op("Attention", {.spaced = InputSet(1, 2)}), options_(options) {}

  const AttentionOptions& options() const { return options_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  AttentionOptions options_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_ATTENTION_ATTENTION_H_
