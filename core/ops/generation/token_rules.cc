#include "ops/generation/token_rules.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/error.h"
#include "kernels/reduction/softmax.h"

namespace sanderling {
namespace {

using Sequence = std::span<const int32_t>;
using Scores = std::span<float>;

constexpr float kForbidden = std::numeric_limits<float>::lowest();

// Whisper's first timestamp lies within a second, and they are 20 ms apart.
constexpr int64_t kLatestFirstTimestamp = 50;

// The tokens in [first, end) that the vocabulary has.
void Forbid(Scores scores, int64_t first, int64_t end) {
  end = std::min<int64_t>(end, std::ssize(scores));
  for (int64_t token = std::max<int64_t>(first, 0); token < end; ++token) {
    scores[token] = kForbidden;
  }
}

void Forbid(Scores scores, int64_t token) {
  if (token >= 0 && token < std::ssize(scores)) scores[token] = kForbidden;
}

void PenalizeRepetitions(Sequence sequence, Scores scores, float penalty) {
  std::vector<uint8_t> is_penalized(scores.size());
  for (const int32_t token : sequence) {
    if (token < 0 || token >= std::ssize(scores) || is_penalized[token] != 0) continue;
    is_penalized[token] = 1;
    scores[token] = scores[token] < 0 ? scores[token] * penalty : scores[token] / penalty;
  }
}

void ForbidRepeatedNgrams(Sequence sequence, Scores scores, size_t size) {
  const Sequence prefix = sequence.last(size - 1);
  for (size_t start = 0; start + size <= sequence.size(); ++start) {
    if (std::ranges::equal(prefix, sequence.subspan(start, size - 1))) {
      Forbid(scores, sequence[start + size - 1]);
    }
  }
}

void ApplyTimestampRules(const WhisperTokens& tokens, int64_t end_token, Sequence sequence,
                         Scores scores) {
  const int64_t first = tokens.first_timestamp;
  Require(first > 0 && first < std::ssize(scores),
          "beginning_timestamp_token_id is {}, but the vocabulary has {} tokens", first,
          scores.size());
  const Sequence earlier = sequence.first(sequence.size() - 1);
  int64_t latest = -1;
  for (const int32_t token : earlier) {
    if (token >= first) latest = token;
  }
  const bool has_begun = latest >= 0;

  Forbid(scores, tokens.no_timestamps);
  Forbid(scores, tokens.start_of_lm);
  if (has_begun) {
    for (const int64_t token : {tokens.start_of_transcript, tokens.translate, tokens.transcribe}) {
      Forbid(scores, token);
    }
  } else {
    Forbid(scores, first + kLatestFirstTimestamp + 1, INT64_MAX);
  }
  if (sequence.back() < first) {
    Forbid(scores, first, latest + 1);
  } else if (!has_begun || earlier.back() >= first) {
    // It opens a segment, so text follows.
    Forbid(scores, first, INT64_MAX);
  } else {
    // It closes a segment, and the next may open at the same time.
    Forbid(scores, 0, end_token);
    Forbid(scores, first, sequence.back());
  }

  // A timestamp must follow if all together are likelier than the likeliest other token.
  const float best_text = RowMax(scores.data(), first);
  float timestamps = 0;
  for (const float score : scores.subspan(first)) {
    if (score > kForbidden) timestamps += std::exp(score - best_text);
  }
  if (timestamps > 1) Forbid(scores, 0, first);
}

}  // namespace

void TokenRules::Apply(Sequence sequence, Scores scores) const {
  if (repetition_penalty != 1) PenalizeRepetitions(sequence, scores, repetition_penalty);
  if (no_repeat_ngram_size > 0 && no_repeat_ngram_size <= std::ssize(sequence)) {
    ForbidRepeatedNgrams(sequence, scores, no_repeat_ngram_size);
  }
  for (const int32_t* mask : {allowed, allowed_now}) {
    for (size_t token = 0; mask != nullptr && token < scores.size(); ++token) {
      if (mask[token] == 0) scores[token] = kForbidden;
    }
  }
  if (std::ssize(sequence) < min_length) Forbid(scores, end_token);
  if (temperature > 0 && temperature != 1) {
    for (float& score : scores) score /= temperature;
  }
  for (size_t token = 0; present != nullptr && token < scores.size(); ++token) {
    scores[token] -= static_cast<float>(present[token]) * presence_penalty;
  }
  if (whisper != nullptr) ApplyTimestampRules(*whisper, end_token, sequence, scores);
}

}  // namespace sanderling
