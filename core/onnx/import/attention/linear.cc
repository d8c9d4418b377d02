// The layers that take attention's place in hybrid decoders: they carry a state of fixed size.
#include "onnx/import/attention/expansion.h"
#include "onnx/import/refusal.h"
#include "onnx/import/row.h"
#include "ops/attention/linear_attention.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/cast.h"
#include "ops/movement/concat.h"
#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/reduction/normalization.h"
#include "ops/reduction/reduce.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum BinaryKind;
using enum UnaryKind;

Wires ImportLinearAttention(const SourceNode& node) {
  RefuseIf(node.Flag("state_window"), "state_window");
  Builder& builder = node.builder();
  const size_t rule = node.Choice("update_rule", {"linear", "gated", "delta", "gated_delta"});
  Require(
      (node.input(4) != nullptr) == (rule % 2 == 1) && (node.input(5) != nullptr) == (rule >= 2),
      "decay goes with the gated rules and beta with the delta rules, but the rule is {}",
      node.String("update_rule"));
  Wires inputs = node.inputs();
  for (Wire& input : inputs) {
    if (input != nullptr) input = ImplicitCastTo(builder, input, ElementType::kFloat32);
  }
  const int64_t query_heads = node.Int("q_num_heads");
  int64_t heads = node.Int("kv_num_heads");
  if (const int64_t value_heads = node.Int("v_num_heads", 0); value_heads != 0) {
    Require(heads > 0 && query_heads == heads && value_heads % heads == 0,
            "v_num_heads must be a multiple of kv_num_heads, which must equal q_num_heads");
    heads = value_heads;
  }
  Wires outputs = builder.AddNode(
      MakeOp<LinearAttention>(query_heads, heads, node.Float("scale"), node.wants(2)), inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Wire like = node.input(i > 0 && node.input(3) != nullptr ? 3 : 0);
    outputs[i] = ImplicitCastTo(builder, outputs[i], like->fact.type());
  }
  return outputs;
}

// LinearAttention with its gates and norms, on heads that have an axis of their own.
class GatedDeltaNet : public Expansion {
 public:
  using Expansion::Expansion;

  Wires Outputs() const {
    RefuseIf(Input(3) != nullptr, "cu_seqlens");
    RefuseIf(node_.Flag("state_update_capacity"), "state_update_capacity");
    RefuseIf(Input(9) != nullptr, "capture_count");
    RefuseIf(Input(10) != nullptr, "state_update_active");
    RefuseIf(node_.wants(2), "state_update");
    Require(Input(kState) != nullptr, "initial_state is missing");
    const Fact state = Ranked(Input(kState)->fact, 4, "initial_state");
    RefuseIf(
        !Input(0)->fact.has_rank() || !(state.dim(1) * state.dim(2) * state.dim(3)).is_integer(),
        "a layout that is unknown at load");
    const int64_t heads = state.dim(1).value();
    const int64_t key_size = state.dim(3).value();
    Require(heads > 0 && key_size > 0, "initial_state has no heads");

    // The tokens have one axis or two.
    const bool is_packed = Input(1) == nullptr;
    const int64_t token_axes = std::ssize(Input(0)->fact.dims()) - (is_packed ? 1 : 2);
    Wires inputs =
        is_packed ? Unpacked(heads * state.dim(2).value()) : Wires{Input(0), Input(1), Input(2)};
    Require(inputs[2] != nullptr, "a key goes with a value");
    const Dim width = is_packed ? inputs[0]->fact.dim(-1) : inputs[0]->fact.dim(-2) * key_size;
    RefuseIf(!width.is_integer(), "a number of heads that is unknown at load");
    const int64_t key_heads = width.value() / key_size;
    for (const size_t i : {0, 1}) {
      inputs[i] = Steps(inputs[i], token_axes, {key_heads, key_size});
      if (node_.Flag("qk_l2_norm")) inputs[i] = UnitLength(inputs[i]);
    }
    const size_t rule = node_.Choice("update_rule", {"linear", "gated", "delta", "gated_delta"});
    Require(
        (Input(kDecay) != nullptr) == (rule % 2 == 1) && (Input(kBeta) != nullptr) == (rule >= 2),
        "decay goes with the gated rules and beta with the delta rules");
    Wire beta = Input(kBeta);
    if (beta != nullptr && node_.Choice("beta_activation", {"none", "sigmoid"}) == 1) {
      beta = Apply(builder_, {kSigmoid}, beta);
    }
    inputs = {Steps(inputs[0], 2, {width.value()}),
              Steps(inputs[1], 2, {width.value()}),
              Steps(inputs[2], token_axes, {heads * state.dim(2).value()}),
              Permute(builder_, Input(kState), {0, 1, 3, 2}),
              Input(kDecay) != nullptr ? Decay(token_axes, heads) : nullptr,
              beta != nullptr ? Steps(beta, token_axes, {heads}) : nullptr};
    const Wires outputs = builder_.AddNode(
        MakeOp<LinearAttention>(key_heads, heads, node_.Float("scale"), false), inputs);
    const Wire sizes = Concatenated(builder_, {SizesOf(builder_, Input(0), 0, token_axes),
                                               Number(heads), SizeOf(Input(kState), 2)});
    return {Reshaped(builder_, outputs[0], sizes), Permute(builder_, outputs[1], {0, 1, 3, 2})};
  }

 private:
  enum Operand : uint8_t { kDecay = 4, kBeta, kState, kLogRate, kDecayBias };

  Wires Unpacked(int64_t value_width) const {
    const Dim width = Input(0)->fact.dim(-1);
    RefuseIf(!width.is_integer(), "a width that is unknown at load");
    const int64_t key_width = (width.value() - value_width) / 2;
    return SplitBySizes(builder_, Input(0), -1, Ints{key_width, key_width, value_width});
  }

  // As [batch, steps, rest...].
  Wire Steps(Wire x, int64_t token_axes, const Ints& rest) const {
    const Wire batch = SizeOf(Input(kState), 0);
    const Wire steps = token_axes == 2 ? SizeOf(x, 1) : Do(kDiv, SizeOf(x, 0), batch);
    return Reshaped(builder_, x, Concatenated(builder_, {batch, steps, builder_.Constant(rest)}));
  }

  Wire UnitLength(Wire x) const {
    constexpr float kEpsilon = 1e-12f;
    const Wire squares =
        ReduceAlong(builder_, ReduceKind::kSum, Apply(builder_, {kSquare}, x), {-1});
    return Do(kMul, x, Apply(builder_, {kRsqrt}, Apply(builder_, {kAffine, 1, kEpsilon}, squares)));
  }

  Wire Decay(int64_t token_axes, int64_t heads) const {
    Wire decay = Steps(Input(kDecay), token_axes, {heads, -1});
    const size_t gate =
        node_.Choice("gate_activation", {"none", "softplus", "qwen", "sigmoid", "kda"});
    if (gate != 0) {
      Require(Input(kLogRate) && Input(kDecayBias), "a gate_activation needs a_log and dt_bias");
      const Wire rate =
          Apply(builder_, {kExp}, Reshaped(builder_, Input(kLogRate), Ints{heads, 1}));
      decay = Do(kAdd, decay, Reshaped(builder_, Input(kDecayBias), Ints{heads, -1}));
      decay = gate <= 2
                  ? Do(kMul, Apply(builder_, {kSoftplus}, decay), Apply(builder_, {kNeg}, rate))
                  : Do(kMul, Apply(builder_, {kSigmoid}, Do(kMul, decay, rate)),
                       ScalarLike(builder_, decay, node_.Float("gate_lower_bound")));
    }
    return Steps(decay, 2, {-1});
  }
};

// A depthwise convolution over the state and the new steps, with the channels last.
class CausalConvolution : public Expansion {
 public:
  using Expansion::Expansion;

  Wires Outputs() const {
    for (const char* name : {"state_window", "state_length", "state_update_capacity",
                             "input_channels", "input_channel_offset"}) {
      RefuseIf(node_.Flag(name), name);
    }
    RefuseIf(node_.Int("state_channels_last", -1) != -1, "state_channels_last");
    RefuseIf(node_.Int("ndim", 1) != 1, "an ndim other than 1");
    RefuseIf(node_.wants(2), "state_update");

    const Wire x = StepsFirst(Input(0));
    const Wire weights = Input(1);
    const Fact filter = Ranked(weights->fact, 3, "the weights");
    const Fact input = Ranked(x->fact, 3, "the input");
    const Dim channels = Unify(filter.dim(0), input.dim(2));
    RefuseIf(!channels.is_integer(), "a number of channels that is unknown at load");
    RequireSizes(filter, {input.dim(2), 1, filter.dim(2)}, "the weights");
    const int64_t dilation = node_.Int("dilation", 1);
    Require(dilation > 0, "the dilation must be positive, not {}", dilation);

    const Wire carried = Do(kMul, Do(kSub, SizeOf(weights, 2), Number(1)), Number(dilation));
    Wire history = nullptr;
    if (Input(3) != nullptr) {
      const Wire past = StepsFirst(Input(3));
      const Dim length = Ranked(past->fact, 3, "past_state").dim(1);
      Require(MayEqual(length, (filter.dim(2) - 1) * dilation),
              "past_state has {} steps, which do not fit {} taps", length, filter.dim(2));
      history = Concatenated(builder_, {past, x}, 1);
    } else {
      history =
          builder_.Add<Pad>({x, Concatenated(builder_, {carried, Number(0)}), nullptr, Number(1)});
    }
    // The state alone is a step short of one window, so an input that may be empty gets one more.
    const int64_t extra = IsNonNegative(input.dim(1) - 1) ? 0 : 1;
    Wire y =
        builder_.Add<Conv>({history, weights, Input(2)},
                           Window{.dilations = {dilation}, .pads = {0, extra}}, channels.value());
    if (node_.Choice("activation", {"none", "silu", "swish"}) != 0) {
      y = Apply(builder_, {kSwish, 1}, y);
    }
    if (extra != 0) y = Sliced(builder_, y, 1, Number(0), SizeOf(x, 1));
    return {LikeInput(y), LikeInput(Sliced(builder_, history, 1, SizeOf(x, 1), Number(INT64_MAX)))};
  }

 private:
  // To [batch, steps, channels], and back. Channels that come last may have several axes.
  Wire StepsFirst(Wire x) const {
    if (!node_.Flag("channels_last")) return ChannelsLast(builder_, x, 3);
    return Reshaped(builder_, x,
                    Concatenated(builder_, {SizeOf(x, 0), SizeOf(x, 1), SizeOf(Input(1), 0)}));
  }

  Wire LikeInput(Wire x) const {
    if (!node_.Flag("channels_last")) return ChannelsFirst(builder_, x, 3);
    return Reshaped(
        builder_, x,
        Concatenated(builder_, {SizesOf(builder_, x, 0, 2), SizesOf(builder_, Input(0), 2)}));
  }
};

Wires ImportLinearAttentionGate(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire rate = Apply(builder, {kSoftplus}, Apply(builder, kAdd, node.input(0), node.input(1)));
  return {Apply(builder, kMul, rate, node.input(2)),
          node.input(3) != nullptr ? Apply(builder, {kSigmoid}, node.input(3)) : nullptr};
}

Wires ImportGatedRmsNorm(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire x = node.input(0);
  const Wire size = SizeOfAxis(builder, node.input(1), 0);
  const Wire groups = Apply(builder, kDiv, SizeOfAxis(builder, x, -1), size);
  const Wire rows =
      Reshaped(builder, x, Concatenated(builder, {SizesOf(builder, x, 0, -1), groups, size}));
  const Wire normalized = builder.Add<LayerNorm>(
      {rows, node.input(1)}, LayerNormOptions{-1, node.Float("epsilon"), false});
  const UnaryFunction gate = node.Choice("activation", {"sigmoid", "silu", "swish"}) == 0
                                 ? UnaryFunction{kSigmoid}
                                 : UnaryFunction{kSwish, 1};
  return {Apply(builder, kMul, Reshaped(builder, normalized, SizesOf(builder, x)),
                Apply(builder, gate, node.input(2)))};
}

Wires ImportGatedAdd(const SourceNode& node) {
  RefuseIf(node.input(3) != nullptr, "gate_weight");
  Builder& builder = node.builder();
  return {Apply(builder, kAdd, node.input(0), Apply(builder, kMul, node.input(1), node.input(2)))};
}

constexpr ImportRow kRows[] = {
    {"CausalConvWithState", Expansion::Import<CausalConvolution>, kWidenFloats},
    {"LinearAttention", ImportLinearAttention},
    {"com.microsoft.CausalConvWithState", Expansion::Import<CausalConvolution>, kWidenFloats},
    {"com.microsoft.GatedAdd", ImportGatedAdd, kWidenFloats},
    {"com.microsoft.GatedDeltaNet", Expansion::Import<GatedDeltaNet>, kWidenFloats},
    {"com.microsoft.GatedRMSNorm", ImportGatedRmsNorm, kWidenFloats},
    {"com.microsoft.LinearAttention", ImportLinearAttention},
    {"com.microsoft.LinearAttentionGate", ImportLinearAttentionGate, kWidenFloats},
};

}  // namespace

ImportRows LinearAttentionImports() { return kRows; }

}  // namespace sanderling
