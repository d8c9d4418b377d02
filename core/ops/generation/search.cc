#include "ops/generation/search.h"

#include <algorithm>
#include <cmath>

#include "kernels/reduction/softmax.h"
#include "ops/elementwise/cast.h"
#include "ops/operands.h"
#include "ops/reduction/selection.h"

namespace sanderling {
namespace {

using enum ElementType;

// All beams of an entry start alike, so the first step may continue only one of them.
constexpr float kIdleBeam = -1e9f;

// Park and Miller's generator as libc++ has it, so that a seed gives onnxruntime-web's tokens.
constexpr uint64_t kRandomModulus = 2147483647;
constexpr uint64_t kRandomMultiplier = 48271;

double NextUniform(uint32_t& state) {
  const auto digit = [&] {
    state = state * kRandomMultiplier % kRandomModulus;
    return static_cast<double>(state - 1);
  };
  constexpr double kBase = kRandomModulus - 1;
  const double low = digit();
  return (low + digit() * kBase) / (kBase * kBase);
}

double Setting(const Call& call, SearchInput input, const char* name, double fallback) {
  if (!call.has(input)) return fallback;
  ScalarOf(Fact::Of(call.value(input)), name);
  return call.input(input).NumberAt(0);
}

int64_t WholeSetting(const Call& call, SearchInput input, const char* name, int64_t least) {
  const auto value = static_cast<int64_t>(Setting(call, input, name, static_cast<double>(least)));
  Require(value >= least, "{} is {}, but must be at least {}", name, value, least);
  return value;
}

// The first `count` of each row in order, and their positions.
TopElements Rank(const float* scores, size_t rows, size_t width, int64_t count, bool largest) {
  return {{kFloat32, {rows, width, 1}, static_cast<size_t>(count), largest}, scores};
}

void KeepNucleus(const Nucleus& nucleus, std::span<float> scores) {
  const int64_t count = std::ssize(scores);
  const TopElements ranking = Rank(scores.data(), 1, count, count, nucleus.sums_downward);
  auto* probabilities = ranking.values.data<float>();
  SoftmaxRow(probabilities, probabilities, count);
  float sum = 0;
  for (int64_t rank = 0; rank < count; ++rank) {
    const float before = sum;
    sum += probabilities[rank];
    const bool is_outside = nucleus.sums_downward
                                ? before > nucleus.top_p
                                : sum <= 1 - nucleus.top_p && count - rank > nucleus.min_tokens;
    if (is_outside) scores[ranking.positions.IntAt(rank)] = nucleus.filter_value;
  }
}

}  // namespace

Search::Search(const SearchOptions& options, const Call& call) : options_(options) {
  const Tensor& prompt = call.input(kPrompt);
  const int64_t batch = prompt.shape()[0];
  Require(prompt.count() > 0, "the prompt is empty");
  const int64_t beams = WholeSetting(call, kBeamCount, "num_beams", 1);
  const int64_t max_length = WholeSetting(call, kMaxLength, "max_length", prompt.shape()[1] + 1);
  sequences_ = Tensor(kInt32, {batch * beams, max_length});
  beams_ = beams;
  results_ = WholeSetting(call, kResultCount, "num_return_sequences", 1);
  Require(results_ <= beams_, "num_return_sequences is {}, but num_beams only {}", results_, beams);
  prompt_length_ = length_ = prompt.shape()[1];
  max_length_ = max_length;
  open_entries_ = batch;
  length_penalty_ = static_cast<float>(Setting(call, kLengthPenalty, "length_penalty", 1));
  random_state_ = std::max<uint64_t>(WholeSetting(call, kSeed, "the seed", 0) % kRandomModulus, 1);

  const size_t rows = batch * beams;
  entries_.resize(batch);
  parents_.resize(rows);
  tokens_.resize(rows);
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(prompt.data<int32_t>() + row / beams_ * length_, length_,
                sequences_.data<int32_t>() + row * max_length_);
    log_probabilities_.push_back(row % beams_ == 0 ? 0 : kIdleBeam);
    parents_[row] = row;
  }
}

std::span<const int32_t> Search::sequence(size_t row) const {
  return {sequences_.data<int32_t>() + row * max_length_, length_};
}

void Search::Extend(const Call& call, const Tensor& logits) {
  Score(call, logits);
  options_.kind == SearchKind::kBeam ? ChooseBeams() : ChooseTokens();
  const Tensor extended(kInt32, sequences_.shape());
  for (size_t row = 0; row < tokens_.size(); ++row) {
    int32_t* target = extended.data<int32_t>() + row * max_length_;
    *std::ranges::copy(sequence(parents_[row]), target).out = tokens_[row];
  }
  sequences_ = extended;
  ++length_;
}

void Search::Score(const Call& call, const Tensor& logits) {
  const bool is_first = length_ == prompt_length_;
  const int64_t batch = std::ssize(entries_);
  const int64_t rows = std::ssize(tokens_);
  const Dim width = is_first || options_.vocabulary.size > 0 ? Dim::Unknown() : scores_.shape()[1];
  RequireSizes(Fact::Of(logits), {is_first ? batch : rows, Dim::Unknown(), width}, "the logits");
  const Shape& shape = logits.shape();
  const int64_t vocabulary = options_.vocabulary.size > 0 ? options_.vocabulary.size : shape[2];
  Require(shape[1] > 0 && vocabulary >= 2 && vocabulary <= shape[2],
          "logits of shape {} cannot score a vocabulary of {}", shape, vocabulary);

  scores_ = Tensor(kFloat32, {rows, vocabulary});
  for (int64_t row = 0; row < rows; ++row) {
    const Tensor last = logits.Row(is_first ? row / beams_ : row).Row(shape[1] - 1);
    std::copy_n(Convert(last, kFloat32).data<float>(), vocabulary, scores_.Row(row).data<float>());
  }
  if (options_.kind == SearchKind::kBeam) {
    NormalizeExponentials(ExpNormalization::kLogSoftmax, AxisView::Of(scores_.shape(), 1, 2),
                          scores_.data<float>(), scores_.data<float>());
  }

  const auto mask = [&](SearchInput input, const char* name, size_t entry) -> const int32_t* {
    if (!call.has(input)) return nullptr;
    const bool is_shared = input == kVocabularyMask;
    RequireSizes(Fact::Of(call.value(input)),
                 is_shared ? Dims{vocabulary} : Dims{batch, vocabulary}, name);
    return call.in<int32_t>(input) + (is_shared ? 0 : entry * vocabulary);
  };
  TokenRules rules{
      .end_token = options_.vocabulary.end_token,
      .min_length = static_cast<int64_t>(Setting(call, kMinLength, "min_length", 0)),
      .no_repeat_ngram_size = options_.no_repeat_ngram_size,
      .repetition_penalty =
          static_cast<float>(Setting(call, kRepetitionPenalty, "repetition_penalty", 1)),
      .presence_penalty = options_.presence_penalty,
      .temperature = static_cast<float>(Setting(call, kTemperature, "the temperature", 1)),
      .allowed = mask(kVocabularyMask, "vocab_mask", 0),
      .whisper = Setting(call, kFollowsTimestamps, "logits_processor", 0) == 1
                     ? &options_.vocabulary.whisper
                     : nullptr};
  Require(rules.repetition_penalty > 0, "repetition_penalty must be positive");
  for (size_t row = 0; row < tokens_.size(); ++row) {
    if (is_first) rules.allowed_now = mask(kFirstTokenMask, "prefix_vocab_mask", row / beams_);
    rules.present = mask(kPresenceMask, "presence_mask", row / beams_);
    rules.Apply(sequence(row), scores_.Row(row).span<float>());
  }
}

// The end token is not kept: padding takes its place.
void Search::ChooseTokens() {
  for (size_t row = 0; row < tokens_.size(); ++row) {
    const std::span<float> scores = scores_.Row(row).span<float>();
    const auto token = options_.kind == SearchKind::kSampling
                           ? Sample(scores)
                           : Rank(scores.data(), 1, scores.size(), 1, true).positions.IntAt(0);
    if (token == options_.vocabulary.end_token) Close(entries_[row]);
    tokens_[row] =
        entries_[row].is_done ? options_.vocabulary.pad_token : static_cast<int32_t>(token);
  }
}

int32_t Search::Sample(std::span<float> scores) {
  KeepNucleus(options_.nucleus, scores);
  const double largest = RowMax(scores.data(), scores.size());
  const auto weight = [&](float score) {
    return std::isfinite(score) ? std::exp(score - largest) : 0;
  };
  double total = 0;
  for (const float score : scores) total += weight(score);
  const double threshold = NextUniform(random_state_) * total;
  int32_t token = 0;
  for (double sum = weight(scores[0]); sum <= threshold && token + 1 < std::ssize(scores);) {
    sum += weight(scores[++token]);
  }
  return token;
}

void Search::ChooseBeams() {
  const size_t vocabulary = scores_.shape()[1];
  for (size_t row = 0; row < tokens_.size(); ++row) {
    for (float& score : scores_.Row(row).span<float>()) score += log_probabilities_[row];
  }
  if (options_.keeps_scores) {
    if (length_ == prompt_length_) {
      all_scores_ = Tensor::Zeros(
          kFloat32, {static_cast<int64_t>(max_length_ - length_), std::ssize(entries_),
                     static_cast<int64_t>(beams_), scores_.shape()[1]});
    }
    std::ranges::copy(scores_.span<float>(),
                      all_scores_.Row(length_ - prompt_length_).data<float>());
  }

  // Each beam can end only once, so twice as many candidates leave enough that go on.
  const size_t candidates = 2 * beams_;
  const TopElements ranking = Rank(scores_.data<float>(), entries_.size(), beams_ * vocabulary,
                                   static_cast<int64_t>(candidates), true);
  const float* ranked = ranking.values.data<float>();
  for (size_t index = 0; index < entries_.size(); ++index) {
    Entry& entry = entries_[index];
    const size_t first_row = index * beams_;
    for (size_t rank = 0, row = first_row; row < first_row + beams_; ++rank) {
      const size_t position = ranking.positions.IntAt(index * candidates + rank);
      const size_t parent = first_row + position / vocabulary;
      const auto token = static_cast<int32_t>(position % vocabulary);
      const float score = ranked[index * candidates + rank];
      if (!entry.is_done && token == options_.vocabulary.end_token) {
        if (rank < beams_) AddHypothesis(parent, score);
        continue;
      }
      parents_[row] = entry.is_done ? 0 : parent;
      tokens_[row] = entry.is_done ? options_.vocabulary.pad_token : token;
      log_probabilities_[row++] = entry.is_done ? 0 : score;
    }
    if (entry.finished.size() < beams_) continue;
    const float best = ranked[index * candidates];
    if (options_.stops_early || entry.finished.back().score >= Normalized(best)) Close(entry);
  }
}

float Search::Normalized(float log_probability) const {
  return log_probability / std::pow(static_cast<float>(length_), length_penalty_);
}

void Search::AddHypothesis(size_t row, float log_probability) {
  std::vector<Hypothesis>& finished = entries_[row / beams_].finished;
  const std::span<const int32_t> tokens = sequence(row);
  finished.push_back({{tokens.begin(), tokens.end()}, Normalized(log_probability)});
  for (size_t i = finished.size() - 1; i > 0 && finished[i].score > finished[i - 1].score; --i) {
    std::swap(finished[i], finished[i - 1]);
  }
  if (finished.size() > beams_) finished.pop_back();
}

void Search::Close(Entry& entry) {
  if (!entry.is_done) --open_entries_;
  entry.is_done = true;
}

void Search::Finish(const Call& call) {
  const bool has_beams = options_.kind == SearchKind::kBeam;
  for (size_t row = 0; row < tokens_.size(); ++row) {
    if (!has_beams || !entries_[row / beams_].is_done) AddHypothesis(row, log_probabilities_[row]);
  }
  Shape shape{std::ssize(entries_), static_cast<int64_t>(results_)};
  const Tensor& scores = call.Allocate(1, kFloat32, shape);
  shape.push_back(sequences_.shape()[1]);
  const Tensor& sequences = call.Allocate(0, kInt32, shape);
  std::ranges::fill(sequences.span<int32_t>(), options_.vocabulary.pad_token);
  for (size_t i = 0; i < scores.count(); ++i) {
    const Hypothesis& hypothesis = entries_[i / results_].finished[i % results_];
    std::ranges::copy(hypothesis.tokens, sequences.data<int32_t>() + i * max_length_);
    scores.data<float>()[i] = hypothesis.score;
  }
  call.Set(2, options_.keeps_scores ? all_scores_ : scores_);
}

}  // namespace sanderling
