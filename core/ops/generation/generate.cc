#include "ops/generation/generate.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "graph/graph.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

using enum ElementType;
using enum DecoderFeed;

// The entries `rows` along `axis`, of which `x` must have `count`.
Tensor WithRows(const Tensor& x, size_t axis, size_t count, const std::vector<size_t>& rows) {
  Shape shape = x.shape();
  Require(axis < x.rank() && shape[axis] == static_cast<int64_t>(count),
          "an argument of the decoder has the shape {}, but needs {} rows along axis {}", shape,
          count, axis);
  shape[axis] = std::ssize(rows);
  const Tensor result(x.type(), shape);
  if (result.count() == 0) return result;
  const size_t bytes = shape.Count(axis + 1) * ByteWidth(x.type());
  std::byte* target = result.data();
  for (size_t outer = 0; outer < shape.Count(0, axis); ++outer) {
    for (const size_t row : rows) {
      std::memcpy(target, x.data() + (outer * count + row) * bytes, bytes);
      target += bytes;
    }
  }
  return result;
}

class GenerateController final : public Controller {
 public:
  GenerateController(const SearchOptions& options, const DecoderLayout& layout, Facts parameters)
      : options_(options), layout_(layout), parameters_(std::move(parameters)) {}

  Next Start(const Call& call, std::vector<Value>& values) override {
    search_.emplace(options_, call);
    arguments_.clear();
    for (size_t i = 0; i < layout_.feeds.size(); ++i) {
      arguments_.push_back(call.input(Generate::kFirstArgument + i));
    }
    if (!call.has(Generate::kFirstLogits)) return CallDecoder(values);
    return Step(call, call.input(Generate::kFirstLogits), values);
  }

  Next Resume(const Call& call, std::vector<Value>& values) override {
    const Tensor logits = values[0].tensor();
    for (size_t i = 0, result = 1; i < arguments_.size(); ++i) {
      if (layout_.feeds[i] == kCache) arguments_[i] = values[result++].tensor();
    }
    values.clear();
    return Step(call, logits, values);
  }

 private:
  Next Step(const Call& call, const Tensor& logits, std::vector<Value>& values) {
    search_->Extend(call, logits);
    if (search_->is_done()) {
      search_->Finish(call);
      search_.reset();
      arguments_.clear();
      return std::nullopt;
    }
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const DecoderFeed feed = layout_.feeds[i];
      Tensor& argument = arguments_[i];
      if (feed == kCache || feed == kMask || feed == kFixed) FollowBeams(feed, argument);
      if (feed != kCache && feed != kFixed) argument = FromSequences(feed, argument);
    }
    return CallDecoder(values);
  }

  // The beams of an entry part after the prompt, and from then on differ only in their caches.
  void FollowBeams(DecoderFeed feed, Tensor& argument) const {
    const bool is_first = search_->length() == search_->prompt_length() + 1;
    if (search_->beams() == 1 || (!is_first && feed != kCache)) return;
    const size_t beams = is_first ? search_->beams() : 1;
    std::vector<size_t> rows = search_->parents();
    for (size_t& row : rows) row /= beams;
    argument = WithRows(argument, feed == kCache ? layout_.cache_batch_axis : 0,
                        rows.size() / beams, rows);
  }

  Tensor FromSequences(DecoderFeed feed, const Tensor& previous) const {
    const int64_t rows = std::ssize(search_->parents());
    const auto length = static_cast<int64_t>(search_->length());
    if (feed == kMask) RequireSizes(Fact::Of(previous), {rows, length - 1}, "attention_mask");
    const Tensor next(kInt32, {rows, feed == kAllTokens || feed == kMask ? length : 1});
    for (int64_t row = 0; row < rows; ++row) {
      const std::span<const int32_t> sequence = search_->sequence(row);
      const std::span<int32_t> target = next.Row(row).span<int32_t>();
      if (feed == kMask) {
        *std::ranges::copy(previous.Row(row).span<int32_t>(), target.begin()).out = 1;
      } else if (feed == kPosition) {
        const auto prompt = sequence.first(search_->prompt_length());
        target[0] = static_cast<int32_t>(length - 1 -
                                         std::ranges::count(prompt, options_.vocabulary.pad_token));
      } else {
        std::ranges::copy(sequence.last(target.size()), target.begin());
      }
    }
    return next;
  }

  Next CallDecoder(std::vector<Value>& values) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (parameters_[i].has_rank()) {
        RequireSizes(Fact::Of(arguments_[i]), parameters_[i].dims(), "an argument of the decoder");
      }
      // A cache is freed as soon as the decoder has read it.
      values.emplace_back(layout_.feeds[i] == kCache ? std::exchange(arguments_[i], {})
                                                     : arguments_[i]);
    }
    return 0;
  }

  const SearchOptions& options_;
  const DecoderLayout& layout_;
  Facts parameters_;
  std::optional<Search> search_;
  std::vector<Tensor> arguments_;
};

bool IsFloatTensor(const Fact& fact) {
  return fact.is_tensor() && !fact.is_optional() && IsFloat(fact.type());
}

}  // namespace

Generate::Generate(const SearchOptions& options, DecoderLayout layout)
    : Op("Generate"), options_(options), layout_(std::move(layout)) {}

Facts Generate::Infer(const Inputs& in) const {
  const Graph& decoder = in.body(0);
  if (decoder.fault()) throw Error(*decoder.fault());
  const Wires& results = decoder.outputs();
  const size_t caches = std::ranges::count(layout_.feeds, kCache);
  Require(results.size() == 1 + caches, "the decoder gives {} outputs for {} caches",
          results.size(), caches);
  Require(
      IsFloatTensor(results[0]->fact) && (!in.has(kFirstLogits) || IsFloatTensor(in[kFirstLogits])),
      "the logits must be floats");
  for (size_t i = 0, result = 1; i < layout_.feeds.size(); ++i) {
    const Fact& argument = in[kFirstArgument + i];
    const Fact& next = layout_.feeds[i] == kCache ? results[result++]->fact : argument;
    const ElementType type = decoder.inputs()[i]->fact.type();
    for (const Fact* fact : {&argument, &next}) {
      Require(fact->is_tensor() && !fact->is_optional() && fact->type() == type && type != kString,
              "input {} of the decoder is {}, but it would be given {}", i, type, *fact);
    }
  }
  Require(in[kPrompt].type() == kInt32, "the prompt is {}, but must be int32", in[kPrompt].type());
  const Dim batch = Ranked(in[kPrompt], 2, "the prompt").dim(0);
  return {Fact(kInt32, {batch, Dim::Unknown(), Dim::Unknown()}),
          Fact(kFloat32, {batch, Dim::Unknown()}),
          Fact::OfRank(kFloat32, options_.keeps_scores ? 4 : 2)};
}

Kernel Generate::Prepare(const Inputs& in, const Facts& out) const {
  Facts parameters;
  for (const Wire input : in.body(0).inputs()) parameters.push_back(input->fact);
  return Kernel::Controlled(
      std::make_unique<GenerateController>(options_, layout_, std::move(parameters)));
}

}  // namespace sanderling
