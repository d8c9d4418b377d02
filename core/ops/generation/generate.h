#ifndef SANDERLING_OPS_GENERATION_GENERATE_H_
#define SANDERLING_OPS_GENERATION_GENERATE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/op.h"
#include "ops/generation/search.h"

namespace sanderling {

// What one argument of a decoder is after the first step.
enum class DecoderFeed : uint8_t {
  kLastToken,
  kAllTokens,
  kPosition,  // Of the last token, not counting the padding of the prompt.
  kMask,      // It gains a 1 for each token.
  kCache,     // The next of the decoder's results.
  kFixed,
};

struct DecoderLayout {
  std::vector<DecoderFeed> feeds;
  // Every other argument has its rows along the first axis.
  size_t cache_batch_axis = 0;
};

// A whole decoding loop. Its body is the decoder, whose results are the logits and then the caches.
//
// Inputs: the SearchInputs, the logits after the prompt (optional: the body gives them), and the
// body's arguments for the prompt, with a row for each entry of the batch. If the logits are given,
// the caches are those after the prompt.
//
// Outputs: the sequences [batch, results, max_length], their scores, and the scores of the tokens.
// Those are [steps, batch, beams, vocabulary] with `keeps_scores`, and else of the last step alone.
class Generate final : public Op {
 public:
  static constexpr size_t kFirstLogits = kSearchInputCount;
  static constexpr size_t kFirstArgument = kFirstLogits + 1;

  Generate(const SearchOptions& options, DecoderLayout layout);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  SearchOptions options_;
  DecoderLayout layout_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_GENERATION_GENERATE_H_
