// onnxruntime's mixtures of experts. Only the projections are an operator of their own.
#include <cmath>

#include "base/checked.h"
#include "onnx/import/refusal.h"
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/block_matmul.h"
#include "ops/products/expert_matmul.h"
#include "ops/products/matmul.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/selection.h"
#include "ops/reduction/softmax.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum BinaryKind;
using enum UnaryKind;

// In the order of the inputs, which call them fc1, fc2 and fc3.
enum Projection : uint8_t { kUp, kDown, kLinear };

class Mixture {
 public:
  Mixture(const SourceNode& node, bool is_quantized)
      : node_(node), builder_(node.builder()), is_quantized_(is_quantized) {
    RefuseIf(node.Flag("use_sparse_mixer"), "use_sparse_mixer");
    RefuseIf(node.Flag("swiglu_limit_after_activation"), "swiglu_limit_after_activation");
    // Older models give the same bytes a shape with the last two axes swapped.
    const Fact down = Ranked(Weights(kDown)->fact, 3, "fc2_experts_weights");
    RefuseIf(!down.is_concrete(), "fc2_experts_weights of a shape that is unknown at load");
    Require(down.count() != 0, "the experts have no weights");
    const Fact& x = node.input(0)->fact;
    experts_ = down.dim(0).value();
    hidden_ = (x.has_rank() && x.dim(-1).is_integer() ? x.dim(-1) : down.dim(1)).value();
    inner_ = (down.count() * (is_quantized ? 8 / Bits(kDown) : 1) / experts_ / hidden_).value();
    RequireSizes(node.input(1)->fact, {Dim::Unknown(), experts_}, "router_probs");
    choices_ = builder_.AddNode(MakeOp<TopK>(-1, true),
                                {node.input(1), builder_.Constant(Ints{node.Int("k")})})[1];
  }

  Wires Outputs() const {
    const Wire x = node_.input(0);
    const Wire tokens = Reshaped(builder_, x, Ints{-1, 1, hidden_});
    const Wire results = Project(kDown, Activations(tokens), inner_, hidden_);
    const Wire mixed = MatrixProduct(builder_, Unsqueezed(builder_, Shares(), {1}), results);
    return {Reshaped(builder_, mixed, SizesOf(builder_, x))};
  }

 private:
  static constexpr size_t kFirstZeroPoints = 11;
  static constexpr size_t kRouterWeights = 14;

  size_t WeightsInput(Projection projection) const {
    return 2 + projection * (is_quantized_ ? 3 : 2);
  }
  Wire Weights(Projection projection) const { return node_.input(WeightsInput(projection)); }

  int64_t Bits(Projection projection) const {
    if (!is_quantized_) return ExpertFormat::kFloatBits;
    const int64_t bits = node_.Int(Format("fc{}_expert_weight_bits", projection + 1),
                                   node_.Int("expert_weight_bits"));
    RefuseIf(bits != 2 && bits != 4 && bits != 8, "an expert_weight_bits other than 2, 4 and 8");
    return bits;
  }

  // Of the chosen experts in a token's result.
  Wire Shares() const {
    const auto chosen = [&](Wire x) { return builder_.Add<GatherElements>({x, choices_}, 1); };
    const auto softmax = [&](Wire x) {
      return builder_.Add<Softmax>({x}, SoftmaxKind::kSoftmax, -1);
    };
    const bool normalizes = node_.Flag("normalize_routing_weights");
    if (const Wire given = node_.input(kRouterWeights)) {
      const Wire shares = chosen(given);
      if (!normalizes) return shares;
      return Apply(builder_, kDiv, shares, ReduceAlong(builder_, ReduceKind::kSum, shares, {1}));
    }
    // onnxruntime's QMoE normalises whether it is asked to or not.
    const Wire logits = node_.input(1);
    return normalizes || is_quantized_ ? softmax(chosen(logits)) : chosen(softmax(logits));
  }

  Wire Activations(Wire tokens) const {
    enum Kind : uint8_t { kSwiglu = 3, kGeglu, kIdentity, kSquaredRelu };
    constexpr UnaryFunction kFunctions[] = {{kRelu}, {kGeluTanh}, {kSwish, 1}};
    const size_t kind = node_.Choice(
        "activation_type", {"relu", "gelu", "silu", "swiglu", "geglu", "identity", "relu2"});
    const int64_t fusion = kind == kSwiglu || kind == kGeglu ? node_.Int("swiglu_fusion") : 0;
    Require(fusion >= 0 && fusion <= 2, "swiglu_fusion must be 0, 1 or 2, not {}", fusion);
    Require(fusion == 0 || !Weights(kLinear), "with swiglu_fusion there is no fc3");

    Wire gate = Project(kUp, tokens, hidden_, inner_ * (fusion != 0 ? 2 : 1));
    Wire linear = Weights(kLinear) != nullptr ? Project(kLinear, tokens, hidden_, inner_) : nullptr;
    if (fusion != 0) {
      const Wires halves = fusion == 1 ? Wires{Sliced(builder_, gate, 2, 0, INT64_MAX, 2),
                                               Sliced(builder_, gate, 2, 1, INT64_MAX, 2)}
                                       : SplitEvenly(builder_, gate, 2, 2);
      gate = halves[0];
      linear = halves[1];
    }
    if (kind == kSwiglu || kind == kGeglu) {
      Require(linear != nullptr, "a gated activation needs swiglu_fusion or fc3");
    }
    if (kind == kSwiglu) {
      const float limit = node_.Float("swiglu_limit", INFINITY);
      gate = Apply(builder_, {kSwish, node_.Float("activation_alpha")},
                   Apply(builder_, {kClamp, -INFINITY, limit}, gate));
      linear = Apply(builder_, {kAffine, 1, node_.Float("activation_beta")},
                     Apply(builder_, {kClamp, -limit, limit}, linear));
    } else if (kind == kSquaredRelu) {
      gate = Apply(builder_, {kSquare}, Apply(builder_, {kRelu}, gate));
    } else if (kind != kIdentity) {
      gate = Apply(builder_, kind == kGeglu ? UnaryFunction{kGeluTanh} : kFunctions[kind], gate);
    }
    return linear != nullptr ? Apply(builder_, kMul, gate, linear) : gate;
  }

  Wire Project(Projection projection, Wire x, int64_t depth, int64_t columns) const {
    Require(depth > 0 && columns > 0, "the experts' weights do not fit the input");
    BlockWeights b{depth, columns, 0, Bits(projection), Weights(projection)};
    BlockFormat matrix{static_cast<size_t>(depth), static_cast<size_t>(columns), 0,
                       ExpertFormat::kFloatBits};
    if (is_quantized_) {
      Quantize(projection, b);
      matrix = b.format();
    }
    const Wire y = builder_.Add<ExpertMatMul>({x, b.weights, choices_, b.scales, b.zero_points},
                                              ExpertFormat{static_cast<size_t>(experts_), matrix},
                                              RoundingAt(node_.Int("accuracy_level", 0), matrix));
    const Wire bias = node_.input(WeightsInput(projection) + (is_quantized_ ? 2 : 1));
    if (bias == nullptr) return y;
    RequireSizes(bias->fact, {experts_, columns}, "an expert's bias");
    return Apply(builder_, kAdd, y, builder_.Add<Gather>({bias, choices_}));
  }

  // Completes `b`. Without blocks, a column is one.
  void Quantize(Projection projection, BlockWeights& b) const {
    b.scales = node_.input(WeightsInput(projection) + 1);
    Require(b.scales != nullptr, "the scales of fc{} are missing", projection + 1);
    b.block_size = node_.Int("block_size", 0);
    const Fact& scales = b.scales->fact;
    if (b.block_size <= 0 && scales.is_concrete() && scales.rank() == 3) {
      b.block_size = (b.depth / scales.dim(2)).value();
    }
    const bool has_blocks = b.block_size > 0;
    if (!has_blocks) b.block_size = RoundUp<int64_t>(b.depth, 16);
    const int64_t blocks = CeilDivide(Dim(b.depth), b.block_size).value();
    if (const int64_t lack = (Dim(blocks) * b.block_size - b.depth).value(); lack > 0) {
      b.weights = builder_.Add<Pad>({Reshaped(builder_, b.weights, Ints{-1, b.depth * b.bits / 8}),
                                     builder_.Constant(Ints{0, 0, 0, lack / (8 / b.bits)})});
    }
    if (const Wire zeros = node_.input(kFirstZeroPoints + projection)) {
      b.zero_points = FloatFields(builder_, zeros, b.bits, has_blocks ? blocks : b.columns);
    }
  }

  const SourceNode& node_;
  Builder& builder_;
  bool is_quantized_;
  int64_t experts_;
  int64_t hidden_;
  int64_t inner_;
  // [tokens, chosen]
  Wire choices_;
};

Wires ImportQuantizedMixture(const SourceNode& node) {
  RefuseIf(node.String("quant_type") != "int", "a quant_type other than int");
  RefuseIf(node.Int("weights_prepacked") == 1, "weights_prepacked");
  size_t input = 15;
  for (const char* kind : {"global", "act", "act_block"}) {
    for (const int projection : {1, 2}) {
      RefuseIf(node.input(input++) != nullptr, Format("fc{}_{}_scale", projection, kind));
    }
  }
  return Mixture(node, true).Outputs();
}

constexpr ImportRow kRows[] = {
    {"com.microsoft.MoE", [](const SourceNode& node) { return Mixture(node, false).Outputs(); },
     kWidenFloats},
    {"com.microsoft.QMoE", ImportQuantizedMixture, kWidenFloats},
};

}  // namespace

ImportRows ExpertsImports() { return kRows; }

}  // namespace sanderling
