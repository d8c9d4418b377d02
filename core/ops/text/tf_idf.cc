#include "ops/text/tf_idf.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"

namespace sanderling {

namespace {

// Extends the key of an n-gram by a token. A string goes with its length, so keys are unambiguous.
void AppendToken(std::string& key, const Tensor& tokens, int64_t index) {
  const bool is_string = tokens.type() == ElementType::kString;
  const int64_t number = is_string ? std::ssize(tokens.StringAt(index)) : tokens.IntAt(index);
  key.append(reinterpret_cast<const char*>(&number), sizeof(number));
  if (is_string) key.append(tokens.StringAt(index));
}

}  // namespace

TfIdfVectorizer::TfIdfVectorizer(const Vocabulary& vocabulary, Search search, Score score)
    : Op("TfIdfVectorizer"),
      search_(search),
      score_(score),
      takes_strings_(vocabulary.tokens.type() == ElementType::kString),
      weights_(vocabulary.weights) {
  Require(search.min_length >= 1 && search.min_length <= search.max_length && search.max_skip >= 0,
          "the lengths of the n-grams or the skip count are out of range");
  for (const int64_t column : vocabulary.columns) {
    Require(column >= 0 && column < kMaxElements, "the n-gram index {} is out of range", column);
    column_count_ = std::max(column_count_, column + 1);
  }
  Require(weights_.empty() || std::ssize(weights_) >= column_count_,
          "there are {} weights for {} columns", weights_.size(), column_count_);

  const Ints& starts = vocabulary.starts;
  const auto total = static_cast<int64_t>(vocabulary.tokens.count());
  size_t gram = 0;
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const int64_t start = starts[length - 1];
    const int64_t end = length < std::ssize(starts) ? starts[length] : total;
    Require(start >= 0 && start <= end && end <= total && (end - start) % length == 0,
            "the n-gram counts {} do not fit a pool of {}", starts, total);
    for (int64_t first = start; first < end; first += length, ++gram) {
      Require(gram < vocabulary.columns.size(), "there are fewer indexes than n-grams");
      std::string key;
      for (int64_t i = 0; i < length; ++i) {
        AppendToken(key, vocabulary.tokens, first + i);
        columns_.try_emplace(key, -1);
      }
      columns_[key] = vocabulary.columns[gram];
    }
  }
}

Facts TfIdfVectorizer::Infer(const Inputs& in) const {
  const Fact& tokens = in[0];
  Require((tokens.type() == ElementType::kString) == takes_strings_,
          "the tokens are {}, but the pool is of {}", tokens.type(),
          takes_strings_ ? "strings" : "integers");
  if (!tokens.has_rank()) return {Fact::Unranked(ElementType::kFloat32)};
  Require(tokens.rank() == 1 || tokens.rank() == 2, "the input must be a vector or a matrix");
  Dims dims = tokens.dims();
  dims.back() = column_count_;
  return {Fact(ElementType::kFloat32, std::move(dims))};
}

void TfIdfVectorizer::CountRow(const Tensor& tokens, int64_t first, int64_t last,
                               float* counts) const {
  std::string key;
  for (int64_t start = first; start < last; ++start) {
    key.clear();
    AppendToken(key, tokens, start);
    if (!columns_.contains(key)) continue;
    for (int64_t skip = 0; skip <= search_.max_skip && start + skip < last; ++skip) {
      key.clear();
      for (int64_t length = 1, i = start; length <= search_.max_length && i < last;
           ++length, i += skip + 1) {
        AppendToken(key, tokens, i);
        const auto found = columns_.find(key);
        if (found == columns_.end()) break;
        // A single token is the same whatever the skip, and counts once.
        const bool is_wanted = length >= search_.min_length && (length > 1 || skip == 0);
        if (is_wanted && found->second >= 0) ++counts[found->second];
      }
    }
  }
}

Kernel TfIdfVectorizer::Prepare(const Inputs& in, const Facts& out) const {
  return [this](const Call& call) {
    const Tensor& tokens = call.input(0);
    const int64_t length = tokens.shape().back();
    const int64_t rows = tokens.rank() == 2 ? tokens.shape()[0] : 1;
    for (int64_t row = 0; row < rows; ++row) {
      float* scores = call.out<float>() + row * column_count_;
      std::fill_n(scores, column_count_, 0.0f);
      CountRow(tokens, row * length, (row + 1) * length, scores);
      for (int64_t i = 0; i < column_count_ && score_ != Score::kCount; ++i) {
        if (score_ == Score::kWeightIfPresent) scores[i] = std::min(scores[i], 1.0f);
        if (!weights_.empty()) scores[i] *= weights_[i];
      }
    }
  };
}

}  // namespace sanderling
