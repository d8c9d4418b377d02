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
    {"com.microsoft.GatedRMSNorm", ImportGatedRmsNorm, kWidenFloats},
    {"com.microsoft.LinearAttention", ImportLinearAttention},
    {"com.microsoft.LinearAttentionGate", ImportLinearAttentionGate, kWidenFloats},
};

}  // namespace

ImportRows LinearAttentionImports() { return kRows; }

}  // namespace sanderling
