#ifndef SANDERLING_SESSION_SAMPLER_H_
#define SANDERLING_SESSION_SAMPLER_H_

#include <cstdint>
#include <span>

#include "kernels/random/random.h"

namespace sanderling {

// They apply in this order, as in Hugging Face's transformers.
struct SamplingOptions {
  // The logit of a token of the sequence is divided by it, or multiplied if it is negative.
  float repetition_penalty = 1;
  float temperature = 0;  // 0 takes the likeliest token.
  uint32_t top_k = 0;     // 0 for all.
  float top_p = 1;
  uint64_t seed = 0;
};

// Chooses each next token.
class Sampler {
 public:
  explicit Sampler(const SamplingOptions& options) : options_(options), random_(options.seed) {}

  // Whether its choice is just the first of the largest logits.
  bool is_argmax() const { return options_.temperature == 0 && options_.repetition_penalty == 1; }

  // It overwrites `logits`, which are not empty.
  int64_t Choose(std::span<float> logits, std::span<const int64_t> sequence);

 private:
  SamplingOptions options_;
  RandomStream random_;
};

}  // namespace sanderling

#endif  // SANDERLING_SESSION_SAMPLER_H_
