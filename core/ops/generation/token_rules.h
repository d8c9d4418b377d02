// What steers a decoder's choice of its next token: the logits processors of generation.
#ifndef SANDERLING_OPS_GENERATION_TOKEN_RULES_H_
#define SANDERLING_OPS_GENERATION_TOKEN_RULES_H_

#include <cstdint>
#include <span>

namespace sanderling {

// Whisper's special tokens. One that the vocabulary lacks is negative.
struct WhisperTokens {
  int64_t start_of_transcript = -1;
  int64_t translate = -1;
  int64_t transcribe = -1;
  int64_t start_of_lm = -1;
  int64_t no_timestamps = -1;
  int64_t first_timestamp = -1;  // Every later token is a timestamp too.
};

// The rules for one sequence at one step. A mask is null, or has an element for each token.
struct TokenRules {
  int64_t end_token;
  int64_t min_length;
  int64_t no_repeat_ngram_size;
  float repetition_penalty;
  float presence_penalty;
  float temperature;
  const int32_t* allowed;
  const int32_t* allowed_now;
  const int32_t* present;
  // If not null, timestamps must come in pairs and must not decrease.
  const WhisperTokens* whisper;

  // Changes the score of each token as the successor of `sequence`, which is not empty. A forbidden
  // token gets the lowest finite score.
  void Apply(std::span<const int32_t> sequence, std::span<float> scores) const;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_GENERATION_TOKEN_RULES_H_
