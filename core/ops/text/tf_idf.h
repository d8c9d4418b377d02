#ifndef SANDERLING_OPS_TEXT_TF_IDF_H_
#define SANDERLING_OPS_TEXT_TF_IDF_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/op.h"

namespace sanderling {

// Counts the n-grams of a vocabulary in each row of tokens, which are strings or integers.
class TfIdfVectorizer final : public Op {
 public:
  enum class Score : uint8_t { kCount, kWeightIfPresent, kWeightTimesCount };

  struct Vocabulary {
    Tensor tokens;               // The 1-grams, then the 2-grams and so on, flattened.
    Ints starts;                 // Where the n-grams of each length start among the tokens.
    Ints columns;                // For each n-gram, its column of the output.
    std::vector<float> weights;  // For each column; empty for weights of 1.
  };
  struct Search {
    int64_t min_length;
    int64_t max_length;
    int64_t max_skip;  // Tokens between neighbours in an n-gram.
  };

  TfIdfVectorizer(const Vocabulary& vocabulary, Search search, Score score);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  // Counts the n-grams among tokens [first, last) into `counts`.
  void CountRow(const Tensor& tokens, int64_t first, int64_t last, float* counts) const;

  Search search_;
  Score score_;
  bool takes_strings_;
  int64_t column_count_ = 0;
  std::vector<float> weights_;
  // The column of each n-gram, or -1 for what only starts one.
  std::unordered_map<std::string, int64_t> columns_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_TEXT_TF_IDF_H_
