// onnxruntime's decoding loops. What runs once, which is the encoder or the decoder of the prompt,
// becomes ordinary nodes before a Generate.
#include <algorithm>
#include <utility>

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/generation/generate.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/softmax.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum ElementType;
using enum DecoderFeed;

enum ModelType : uint8_t { kGpt, kT5, kWhisper };

// The operands of a search, and those that only lead to them.
struct Operands {
  Wires search = Wires(Generate::kFirstArgument);
  Wire attention_mask = nullptr;
  Wire decoder_prompt = nullptr;
};

// The decoder's arguments for the prompt.
struct DecoderCall {
  DecoderLayout layout;
  Wires arguments;

  void Add(DecoderFeed feed, Wire argument) {
    layout.feeds.push_back(feed);
    arguments.push_back(argument);
  }
};

void Refuse(bool is_used, const char* name) {
  if (is_used) Fail(ErrorCode::kUnsupported, "{} is not supported", name);
}

int32_t Token(const SourceNode& node, std::string_view name) {
  const int64_t token = node.Int(name, -1);
  Require(std::in_range<int32_t>(token), "{} is {}, which is no token", name, token);
  return static_cast<int32_t>(token);
}

// 1 for each token that is not padding.
Wire RealTokens(const SourceNode& node, Wire tokens) {
  Builder& builder = node.builder();
  const Wire padding = ScalarLike(builder, tokens, Token(node, "pad_token_id"));
  const Wire is_padding = Apply(builder, BinaryKind::kEqual, tokens, padding);
  return CastTo(builder, Apply(builder, {UnaryKind::kNot}, is_padding), kInt32);
}

Wire RunningCount(Builder& builder, Wire flags) {
  return builder.Add<Cumulative>({flags, builder.Constant(Tensor::Scalar(1))}, Accumulation{});
}

// Its caches are [2, batch, heads, tokens, head size], and hold both keys and values.
DecoderCall CallOfGpt(const SourceNode& node, const std::vector<Port>& inputs, Operands& operands) {
  Require(inputs.size() >= 3, "the decoder has only {} inputs", inputs.size());
  Builder& builder = node.builder();
  const Wire prompt = operands.search[kPrompt];
  const Wire real = RealTokens(node, prompt);
  const Wire earlier = Apply(builder, BinaryKind::kSub, RunningCount(builder, real), real);
  DecoderCall call{{.cache_batch_axis = 1}};
  call.Add(kLastToken, prompt);
  call.Add(kPosition, Apply(builder, BinaryKind::kMul, earlier, real));
  call.Add(kMask, operands.attention_mask != nullptr ? operands.attention_mask : real);
  for (size_t i = 3; i < inputs.size(); ++i) {
    const Fact& past = inputs[i].fact;
    Require(
        past.has_rank() && past.rank() == 5 && past.dim(2).is_integer() && past.dim(4).is_integer(),
        "the decoder's \"{}\" is {}, but needs 5 axes, with fixed heads and head size",
        inputs[i].name, past);
    const Wire sizes = Concatenated(
        builder, {builder.Constant(Ints{2}), SizeOfAxis(builder, prompt, 0),
                  builder.Constant(Ints{past.dim(2).value(), 0, past.dim(4).value()})});
    call.Add(kCache, ZerosOfShape(builder, past.type(), sizes));
  }
  if (!node.Has("init_decoder")) return call;
  const Wires results = node.InlineGraph("init_decoder", call.arguments);
  Require(results.size() + 2 == call.arguments.size(),
          "init_decoder gives {} outputs for {} inputs", results.size(), call.arguments.size());
  operands.search[Generate::kFirstLogits] = results[0];
  std::copy(results.begin() + 1, results.end(), call.arguments.begin() + 3);
  return call;
}

Wire StartTokens(const SourceNode& node, Wire source) {
  Builder& builder = node.builder();
  const int32_t start = Token(node, "decoder_start_token_id");
  Require(start >= 0, "it needs decoder_start_token_id or decoder_input_ids");
  const Wire sizes =
      Concatenated(builder, {SizeOfAxis(builder, source, 0), builder.Constant(Ints{1})});
  return builder.Add<ConstantOfShape>({sizes}, Tensor::Scalar(start));
}

// An encoder that takes the decoder's prompt gives the logits, its hidden states and all caches.
// Any other gives only the caches of cross-attention.
DecoderCall CallAfterEncoder(const SourceNode& node, ModelType type,
                             const std::vector<Port>& inputs, Operands& operands) {
  Builder& builder = node.builder();
  const Wire source = operands.search[kPrompt];
  const Wire prompt =
      operands.decoder_prompt != nullptr ? operands.decoder_prompt : StartTokens(node, source);
  operands.search[kPrompt] = prompt;
  Wire mask = operands.attention_mask;
  if (type == kT5 && mask == nullptr) {
    // Only padding on the left is masked, since the end token may be the padding token too.
    const Wire counts = RunningCount(builder, RealTokens(node, source));
    mask = Apply(builder, BinaryKind::kMin, counts, ScalarLike(builder, counts, 1));
  }
  Wires arguments = type == kT5 ? Wires{source, mask} : Wires{source};
  const bool takes_prompt = node.GraphInputs("encoder").size() > arguments.size();
  if (takes_prompt) arguments.push_back(prompt);
  Wires caches = node.InlineGraph("encoder", arguments);

  const size_t growing = node.GraphOutputCount("decoder") - 1;
  Require(caches.size() == (takes_prompt ? 2 + 2 * growing : growing),
          "the encoder gives {} outputs, but the decoder has {} growing caches", caches.size(),
          growing);
  const Wire hidden_states = takes_prompt ? caches[1] : nullptr;
  if (takes_prompt) {
    operands.search[Generate::kFirstLogits] = caches[0];
    caches.erase(caches.begin(), caches.begin() + 2);
  } else {
    for (size_t i = 0; i < growing; ++i) {
      caches.insert(caches.begin() + i, Sliced(builder, caches[2 * i], 2, 0, 0, 1));
    }
  }

  Require(inputs.size() > caches.size(), "the decoder has only {} inputs", inputs.size());
  DecoderCall call;
  const Fact& tokens = inputs[0].fact;
  call.Add(tokens.has_rank() && tokens.dim(-1) == 1 ? kLastToken : kAllTokens, prompt);
  for (size_t i = 1; i < inputs.size() - caches.size(); ++i) {
    const std::string& name = inputs[i].name;
    const Wire argument = name == "encoder_input_ids"        ? source
                          : name == "encoder_attention_mask" ? mask
                          : name == "encoder_hidden_states"  ? hidden_states
                                                             : nullptr;
    Require(argument != nullptr, "nothing gives the decoder's input \"{}\"", name);
    call.Add(kFixed, argument);
  }
  for (size_t i = 0; i < caches.size(); ++i) call.Add(i < growing ? kCache : kFixed, caches[i]);
  return call;
}

SearchOptions OptionsOf(const SourceNode& node, SearchKind kind) {
  return {.kind = kind,
          .vocabulary = {node.Int("vocab_size"), Token(node, "eos_token_id"),
                         Token(node, "pad_token_id")},
          .no_repeat_ngram_size = node.Int("no_repeat_ngram_size")};
}

// What holds of an argument at every step: the beams change its rows, and a cache grows along its
// last axis but one. The sizes that it has at the first step are checked at the others.
Fact AtAnyStep(const DecoderCall& call, size_t index, const Fact& declared) {
  const DecoderFeed feed = call.layout.feeds[index];
  if (feed != kCache && feed != kFixed) return Fact::OfRank(kInt32, 2);
  const Fact& first = call.arguments[index]->fact;
  const Fact& known = first.has_rank() ? first : declared;
  if (!known.has_rank()) return Fact::Unranked(first.type());
  Dims dims = known.dims();
  const size_t rows = feed == kCache ? call.layout.cache_batch_axis : 0;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const bool varies = axis == rows || (feed == kCache && axis + 2 == dims.size());
    if (varies || !first.has_rank() || !dims[axis].is_integer()) dims[axis] = Dim::Unknown();
  }
  return {first.type(), std::move(dims)};
}

Wires AddGenerate(const SourceNode& node, const SearchOptions& options, Operands& operands) {
  const int64_t type = node.Int("model_type");
  Require(type >= kGpt && type <= kWhisper, "model_type is {}, but must be 0, 1 or 2", type);
  Require(type == kGpt || node.Has("encoder"), "model_type {} needs an encoder", type);
  Refuse(type == kGpt && node.Has("encoder"), "an encoder with model_type 0");
  Refuse(type == kGpt && operands.decoder_prompt != nullptr, "decoder_input_ids with model_type 0");
  Refuse(type != kGpt && node.Has("init_decoder"), "init_decoder after an encoder");
  Require(node.GraphOutputCount("decoder") > 0, "the decoder gives no logits");
  // Only Whisper has timestamps.
  if (type != kWhisper) operands.search[kFollowsTimestamps] = nullptr;
  const std::vector<Port> inputs = node.GraphInputs("decoder");
  for (const Port& input : inputs) {
    Refuse(input.name == "past_sequence_length", "a decoder with past_sequence_length");
  }
  DecoderCall call = type == kGpt
                         ? CallOfGpt(node, inputs, operands)
                         : CallAfterEncoder(node, static_cast<ModelType>(type), inputs, operands);

  Facts parameters;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    parameters.push_back(AtAnyStep(call, i, inputs[i].fact));
    operands.search.push_back(call.arguments[i]);
  }
  return node.AddWithBodies(MakeOp<Generate>(options, call.layout), operands.search,
                            {{"decoder", parameters}});
}

// The probability that Whisper's first token is the one for no speech.
Wire ChanceOfSilence(const SourceNode& node, const Operands& operands) {
  Builder& builder = node.builder();
  const Wire logits = operands.search[Generate::kFirstLogits];
  const int32_t token = Token(node, "no_speech_token_id");
  Require(logits != nullptr && token >= 0,
          "non_speech_probs needs no_speech_token_id, and an encoder that gives logits");
  const Wire last = CastTo(builder, Selected(builder, logits, 1, -1), kFloat32);
  return Selected(builder, builder.Add<Softmax>({last}, SoftmaxKind::kSoftmax, 1, false), 1, token);
}

Wires ImportBeamSearch(const SourceNode& node) {
  // onnxruntime honours these only on a GPU.
  Refuse(node.Flag("decoder_output_cross_qk"), "decoder_output_cross_qk");
  Refuse(node.input(12) != nullptr, "cross_qk_layer_head");
  Refuse(node.wants(3), "cross_qk");
  Refuse(node.input(13) != nullptr, "extra_decoding_ids");
  Builder& builder = node.builder();
  const auto as_float32 = [&](size_t index) {
    return node.input(index) != nullptr ? CastTo(builder, node.input(index), kFloat32) : nullptr;
  };
  Operands operands{.attention_mask = node.input(9), .decoder_prompt = node.input(10)};
  for (size_t i = kPrompt; i <= kFirstTokenMask; ++i) operands.search[i] = node.input(i);
  operands.search[kLengthPenalty] = as_float32(kLengthPenalty);
  operands.search[kRepetitionPenalty] = as_float32(kRepetitionPenalty);
  operands.search[kFollowsTimestamps] = node.input(11);
  operands.search[kTemperature] = as_float32(14);

  SearchOptions options = OptionsOf(node, SearchKind::kBeam);
  options.stops_early = node.Flag("early_stopping");
  options.keeps_scores = node.wants(2);
  options.vocabulary.whisper = {
      Token(node, "decoder_start_token_id"), Token(node, "translate_token_id"),
      Token(node, "transcribe_token_id"),    Token(node, "start_of_lm_token_id"),
      Token(node, "no_timestamps_token_id"), Token(node, "beginning_timestamp_token_id")};
  Wires outputs = AddGenerate(node, options, operands);
  outputs.push_back(nullptr);
  outputs.push_back(node.wants(4) ? ChanceOfSilence(node, operands) : nullptr);
  for (const Wire setting :
       {node.input(kLengthPenalty), node.input(kRepetitionPenalty), node.input(14)}) {
    if (setting == nullptr) continue;
    for (const size_t i : {1, 2, 4}) {
      if (node.wants(i)) outputs[i] = ImplicitCastTo(builder, outputs[i], setting->fact.type());
    }
  }
  return outputs;
}

// Of GreedySearch, and of Sampling, which has two more inputs.
Wires AddWithoutBeams(const SourceNode& node, const SearchOptions& options, Wire temperature) {
  Operands operands{.attention_mask = node.input(6)};
  for (size_t i = kPrompt; i <= kMinLength; ++i) operands.search[i] = node.input(i);
  for (size_t i = 0; i < 3; ++i) operands.search[kRepetitionPenalty + i] = node.input(3 + i);
  operands.search[kPresenceMask] = node.input(7);
  operands.search[kSeed] = node.input(8);
  operands.search[kTemperature] = temperature;
  const Wires outputs = AddGenerate(node, options, operands);
  return {Squeezed(node.builder(), outputs[0], {1}), outputs[2]};
}

Wires ImportGreedySearch(const SourceNode& node) {
  return AddWithoutBeams(node, OptionsOf(node, SearchKind::kGreedy), nullptr);
}

Wires ImportSampling(const SourceNode& node) {
  SearchOptions options = OptionsOf(node, SearchKind::kSampling);
  options.presence_penalty = node.Float("presence_penalty");
  options.nucleus = {node.Float("top_p"), node.Float("filter_value"),
                     node.Int("min_tokens_to_keep"), node.Flag("custom")};
  return AddWithoutBeams(node, options, node.builder().Constant(node.TensorValue("temperature")));
}

constexpr ImportRow kRows[] = {
    {"com.microsoft.BeamSearch", ImportBeamSearch},
    {"com.microsoft.GreedySearch", ImportGreedySearch},
    {"com.microsoft.Sampling", ImportSampling},
    {"com.microsoft.WhisperBeamSearch", ImportBeamSearch},
};

}  // namespace

ImportRows GenerationImports() { return kRows; }

}  // namespace sanderling
