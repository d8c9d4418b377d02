#include "ops/attention/attention.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "onnx/import/attention/parts.h"
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/pad.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/softmax.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

// Without a rank, the attribute that packed heads need tells.
bool HasPackedHeads(const SourceNode& node, std::string_view head_count) {
  const Fact& x = node.input(0)->fact;
  return x.has_rank() ? x.rank() == 3 : node.Has(head_count);
}

std::optional<float> Scale(const SourceNode& node) {
  return node.Has("scale") ? std::optional(node.Float("scale")) : std::nullopt;
}

class AttentionExpansion {
 public:
  explicit AttentionExpansion(const SourceNode& node)
      : node_(node),
        builder_(node.builder()),
        is_packed_(HasPackedHeads(node, "q_num_heads")),
        query_(Heads(0, "q_num_heads")),
        key_(AfterPast(kPastKey, Heads(1, "kv_num_heads"))),
        value_(AfterPast(kPastValue, Heads(2, "kv_num_heads"))) {}

  Wires Outputs() {
    Wire stages[4] = {};
    const Wire y = CanFuse() ? Fused() : Stepwise(stages);
    const int64_t stage = node_.Int("qk_matmul_output_mode");
    Require(stage >= 0 && stage < 4, "qk_matmul_output_mode must be from 0 to 3, not {}", stage);
    return {is_packed_ ? JoinHeads(builder_, y) : y, key_, value_, stages[stage]};
  }

 private:
  enum Input : uint8_t { kMask = 3, kPastKey, kPastValue, kKeyCounts };

  Wire Heads(size_t input, std::string_view count) const {
    if (is_packed_) return SplitHeads(builder_, node_.input(input), node_.Int(count));
    Ranked(node_.input(input)->fact, 4, "each of Q, K and V");
    return node_.input(input);
  }

  Wire AfterPast(Input past, Wire present) const {
    return node_.input(past) != nullptr ? Concatenated(builder_, {node_.input(past), present}, 2)
                                        : present;
  }

  static Dim SizeOf(Wire heads, int64_t axis) { return Ranked(heads->fact, 4, "a past").dim(axis); }
  Wire KeyCount() const { return SizeOfAxis(builder_, key_, 2); }
  Wire Never() const { return ScalarLike(builder_, query_, -INFINITY); }

  // Shuts out of `bias`, which may be null, whatever is not `allowed`.
  Wire Restricted(Wire bias, Wire allowed) const {
    return builder_.Add<Where>(
        {allowed, bias != nullptr ? bias : ScalarLike(builder_, query_, 0), Never()});
  }

  // What the mask and the counts of keys add to the scores, or null. Keys past the mask are shut
  // out.
  Wire Bias() const {
    Wire bias = node_.input(kMask);
    if (bias != nullptr) {
      bias = bias->fact.type() == ElementType::kBool ? Restricted(nullptr, bias)
                                                     : CastTo(builder_, bias, query_->fact.type());
      const Wire lack =
          Apply(builder_, BinaryKind::kSub, KeyCount(), SizeOfAxis(builder_, bias, -1));
      if (ScalarOf(lack->fact, "the mask's last size") != 0) {
        const Wire none = builder_.Constant(Ints{0});
        const Wire amounts =
            Concatenated(builder_, {none, Apply(builder_, BinaryKind::kMax, lack, none)});
        bias = builder_.Add<Pad>({bias, amounts, Never(), builder_.Constant(Ints{-1})});
      }
    }
    if (node_.input(kKeyCounts) == nullptr) return bias;
    return Restricted(bias, Apply(builder_, BinaryKind::kLess, CountUpTo(builder_, KeyCount()),
                                  Unsqueezed(builder_, node_.input(kKeyCounts), {1, 2, 3})));
  }

  // Where each query stands among the keys: after the past, or so that the last query is at the
  // last key that counts. It broadcasts with the scores.
  Wire Places() const {
    const Wire queries = SizeOfAxis(builder_, query_, 2);
    const Wire places = Unsqueezed(builder_, CountUpTo(builder_, queries), {1});
    if (const Wire past = node_.input(kPastKey)) {
      return Apply(builder_, BinaryKind::kAdd, places, SizeOfAxis(builder_, past, 2));
    }
    if (node_.input(kKeyCounts) == nullptr) return places;
    const Wire first = Apply(builder_, BinaryKind::kSub, node_.input(kKeyCounts), queries);
    return Apply(builder_, BinaryKind::kAdd, places, Unsqueezed(builder_, first, {1, 2, 3}));
  }

  // Shuts out the keys that lie more than `reach` before a query, or after it. -1 is no limit.
  Wire WithinReach(Wire bias, int64_t reach, bool before) const {
    Require(reach >= -1, "the size of a window must be -1 or more, not {}", reach);
    if (reach == -1) return bias;
    const Wire keys = CountUpTo(builder_, KeyCount());
    const Wire distances = before ? Apply(builder_, BinaryKind::kSub, Places(), keys)
                                  : Apply(builder_, BinaryKind::kSub, keys, Places());
    return Restricted(
        bias, Apply(builder_, BinaryKind::kLessOrEqual, distances, builder_.Constant(Ints{reach})));
  }

  Wire WindowedBias(bool is_causal) const {
    const Wire bias = WithinReach(Bias(), node_.Int("left_window_size", -1), true);
    return WithinReach(bias, is_causal ? 0 : node_.Int("right_window_size", -1), false);
  }

  // The causal rule, if there is one that the kernel can apply without a mask.
  Causality KernelCausality() const {
    if (!node_.Flag("is_causal")) return Causality::kNone;
    const Wire past = node_.input(kPastKey);
    if (past == nullptr) {
      return node_.input(kKeyCounts) == nullptr ? Causality::kFromStart : Causality::kNone;
    }
    return SizeOf(past, 2) + SizeOf(query_, 2) == SizeOf(key_, 2) ? Causality::kFromEnd
                                                                  : Causality::kNone;
  }

  bool CanFuse() const {
    constexpr ElementType kFloat32 = ElementType::kFloat32;
    return query_->fact.type() == kFloat32 && value_->fact.type() == kFloat32 &&
           node_.Type("softmax_precision") != ElementType::kFloat64 && !node_.wants(3) &&
           (node_.Has("scale") || SizeOf(query_, 3).is_integer());
  }

  Wire Fused() const {
    RequireGroups(query_, key_);
    AttentionOptions options;
    options.scale = node_.Has("scale")
                        ? node_.Float("scale")
                        : 1 / std::sqrt(static_cast<float>(SizeOf(query_, 3).value()));
    options.softcap = std::max(node_.Float("softcap"), 0.0f);
    options.causality = KernelCausality();
    const Wire bias =
        WindowedBias(node_.Flag("is_causal") && options.causality == Causality::kNone);
    options.nan_as_zero = bias != nullptr;
    return builder_.Add<Attention>({query_, key_, value_, bias}, options);
  }

  // `stages` takes the scores as they are raw, capped, masked and normalised.
  Wire Stepwise(Wire* stages) const {
    Wire scores = stages[0] = AttentionScores(builder_, query_, key_, Scale(node_));
    if (const float cap = node_.Float("softcap"); cap > 0) {
      const Wire limit = ScalarLike(builder_, scores, cap);
      scores =
          Apply(builder_, {UnaryKind::kTanh}, Apply(builder_, BinaryKind::kDiv, scores, limit));
      scores = Apply(builder_, BinaryKind::kMul, scores, limit);
    }
    stages[1] = scores;
    const Wire bias = WindowedBias(node_.Flag("is_causal"));
    if (bias != nullptr) scores = Apply(builder_, BinaryKind::kAdd, scores, bias);
    stages[2] = scores;
    if (node_.Type("softmax_precision") == ElementType::kFloat64) {
      scores = CastTo(builder_, scores, ElementType::kFloat64);
    }
    const ElementType type = query_->fact.type();
    stages[3] = CastTo(builder_, builder_.Add<Softmax>({scores}, SoftmaxKind::kSoftmax, -1), type);
    if (bias != nullptr) {
      // A query that may see no key gives zeros.
      const Wire is_blind = Apply(builder_, BinaryKind::kEqual,
                                  ReduceAlong(builder_, ReduceKind::kMax, bias, {-1}), Never());
      stages[3] = builder_.Add<Where>({is_blind, ScalarLike(builder_, query_, 0), stages[3]});
    }
    return GroupedProduct(builder_, stages[3], CastTo(builder_, value_, type));
  }

  const SourceNode& node_;
  Builder& builder_;
  bool is_packed_;
  Wire query_;
  Wire key_;
  Wire value_;
};

Wires ImportFlexAttention(const SourceNode& node) {
  Builder& builder = node.builder();
  const ElementType type = node.input(0)->fact.type();
  const ElementType precision = node.Type("softmax_precision", type);
  Require(IsFloat(precision), "softmax_precision must be a float, not {}", precision);
  const auto modified = [&](std::string_view graph, Wire x) {
    if (!node.Has(graph)) return x;
    const Wires results = node.InlineGraph(graph, {CastTo(builder, x, precision)});
    Require(results.size() == 1 && results[0]->fact.is_tensor(), "{} must give one tensor", graph);
    return results[0];
  };
  const Wire scores =
      modified("score_mod", AttentionScores(builder, node.input(0), node.input(1), Scale(node)));
  const Wire shares = builder.Add<Softmax>({CastTo(builder, scores, ComputeType(precision))},
                                           SoftmaxKind::kSoftmax, -1);
  return {
      GroupedProduct(builder, CastTo(builder, modified("prob_mod", shares), type), node.input(2))};
}

constexpr ImportRow kRows[] = {
    {"Attention", [](const SourceNode& node) { return AttentionExpansion(node).Outputs(); },
     kWidenFloats},
    {"ai.onnx.preview.FlexAttention", ImportFlexAttention, kWidenFloats},
};

}  // namespace

ImportRows AttentionImports() { return kRows; }

}  // namespace sanderling
