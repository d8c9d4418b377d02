// Grows sequences by a token at a time, from the logits of a decoder.
#ifndef SANDERLING_OPS_GENERATION_SEARCH_H_
#define SANDERLING_OPS_GENERATION_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/kernel.h"
#include "ops/generation/token_rules.h"

namespace sanderling {

enum class SearchKind : uint8_t { kGreedy, kSampling, kBeam };

// Which tokens sampling draws from: the likeliest, until their probabilities come to `top_p`.
struct Nucleus {
  float top_p = 1;
  float filter_value = 0;  // The score of every other token.
  int64_t min_tokens = 0;
  // Sums from the likeliest token down, and not from the least likely up. It has no `min_tokens`.
  bool sums_downward = false;
};

struct Vocabulary {
  int64_t size;  // If positive, logits past it are padding.
  int32_t end_token;
  int32_t pad_token;
  WhisperTokens whisper;
};

struct SearchOptions {
  SearchKind kind;
  Vocabulary vocabulary;
  int64_t no_repeat_ngram_size;
  float presence_penalty;
  // Whether an entry is done once it has a finished sequence for each beam, though better may come.
  bool stops_early;
  bool keeps_scores;
  Nucleus nucleus;
};

// The operands of a search. The prompt is [batch, tokens], and the masks are [vocabulary] and twice
// [batch, vocabulary]. The others have one element. All but the first two are optional.
enum SearchInput : uint8_t {
  kPrompt,
  kMaxLength,
  kMinLength,
  kBeamCount,
  kResultCount,
  kLengthPenalty,
  kRepetitionPenalty,
  kVocabularyMask,
  kFirstTokenMask,
  kPresenceMask,
  kSeed,
  kFollowsTimestamps,
  kTemperature,
  kSearchInputCount,
};

// One run's search. A row is one beam of one entry of the batch.
class Search {
 public:
  Search(const SearchOptions& options, const Call& call);

  // Appends a token to each row. `logits` is [rows, tokens, vocabulary], but the first time it has
  // one row for each entry.
  void Extend(const Call& call, const Tensor& logits);

  bool is_done() const { return length_ == max_length_ || open_entries_ == 0; }
  size_t beams() const { return beams_; }
  size_t prompt_length() const { return prompt_length_; }
  size_t length() const { return length_; }
  std::span<const int32_t> sequence(size_t row) const;
  // For each row, the one that it continues.
  const std::vector<size_t>& parents() const { return parents_; }

  // Sets the outputs of Generate.
  void Finish(const Call& call);

 private:
  struct Hypothesis {
    std::vector<int32_t> tokens;
    float score;
  };
  struct Entry {
    std::vector<Hypothesis> finished;  // The best first.
    bool is_done = false;
  };

  void Score(const Call& call, const Tensor& logits);
  void ChooseTokens();
  int32_t Sample(std::span<float> scores);
  void ChooseBeams();
  void AddHypothesis(size_t row, float log_probability);
  float Normalized(float log_probability) const;
  void Close(Entry& entry);

  const SearchOptions& options_;
  size_t beams_;
  size_t results_;
  size_t prompt_length_;
  size_t max_length_;
  size_t length_;
  size_t open_entries_;
  float length_penalty_;
  uint32_t random_state_;
  Tensor sequences_;  // [rows, max_length_]
  Tensor scores_;     // [rows, vocabulary], of this step.
  Tensor all_scores_;
  std::vector<Entry> entries_;
  std::vector<float> log_probabilities_;
  std::vector<size_t> parents_;
  std::vector<int32_t> tokens_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_GENERATION_SEARCH_H_
