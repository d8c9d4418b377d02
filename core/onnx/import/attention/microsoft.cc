// onnxruntime's attention operators. Heads are [batch, heads, steps, size].
#include <cmath>
#include <limits>

#include "onnx/import/attention/parts.h"
#include "onnx/import/row.h"
#include "ops/attention/append_rows.h"
#include "ops/attention/attention.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/integer/products.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/matmul.h"
#include "ops/reduction/normalization.h"
#include "ops/reduction/softmax.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum BinaryKind;

// The steps that the operators share, on the builder of one node.
class Expansion {
 public:
  explicit Expansion(const SourceNode& node) : node_(node), builder_(node.builder()) {}

  Wires PackedAttention() const;
  Wires QuantizedAttention() const;
  Wires MultiHeadAttention() const;
  Wires GroupQueryAttention() const;
  Wires RotaryEmbedding() const;

 private:
  Wire Do(BinaryKind kind, Wire a, Wire b) const { return Apply(builder_, kind, a, b); }
  Wire Sum(Wire a, Wire b) const {
    return a != nullptr && b != nullptr ? Do(kAdd, a, b) : a != nullptr ? a : b;
  }
  Wire Number(int64_t value) const { return builder_.Constant(Ints{value}); }
  Wire Length(Wire heads) const { return SizeOfAxis(builder_, heads, 2); }
  Wire Integers(Wire x) const { return CastTo(builder_, x, ElementType::kInt64); }
  // A number for each batch entry, as [batch, 1, 1, 1].
  Wire PerEntry(Wire x) const { return Reshaped(builder_, Integers(x), Ints{-1, 1, 1, 1}); }

  Wire After(Wire past, Wire heads) const {
    return past != nullptr ? Concatenated(builder_, {past, heads}, 2) : heads;
  }

  Wire BiasUnless(Wire allowed, float fill) const {
    return builder_.Add<Where>({allowed, builder_.Constant(Tensor::Scalar(0.0f)),
                                builder_.Constant(Tensor::Scalar(fill))});
  }

  void Refuse(bool condition, const char* feature) const {
    if (condition) Fail(ErrorCode::kUnsupported, "{} is not supported", feature);
  }

  size_t RankOf(Wire x) const {
    Refuse(!x->fact.has_rank(), "an input whose rank is unknown at load");
    return x->fact.rank();
  }

  float Scale(Wire query) const {
    if (node_.Float("scale", 0) != 0) return node_.Float("scale");
    const Dim size = Ranked(query->fact, 4, "the query").dim(3);
    Refuse(!size.is_integer(), "a head size that is unknown at load");
    return 1 / std::sqrt(static_cast<float>(size.value()));
  }

  // What a mask of zeros and ones, or a vector of the ends and perhaps the starts, adds to the
  // scores.
  Wire PaddingBias(Wire mask, Wire key) const {
    if (mask == nullptr) return nullptr;
    const float fill = node_.Float("mask_filter_value", -10000);
    const size_t rank = RankOf(mask);
    Refuse(rank > 3, "a mask of rank 4");
    if (rank > 1) {
      const Wire allowed = Do(kGreater, mask, ScalarLike(builder_, mask, 0));
      return BiasUnless(Unsqueezed(builder_, allowed, rank == 2 ? Ints{1, 2} : Ints{1}), fill);
    }
    const Wire batch = SizeOfAxis(builder_, key, 0);
    const Wire places = CountUpTo(builder_, Length(key));
    const Wire padded = Concatenated(
        builder_, {Integers(mask), ZerosOfShape(builder_, ElementType::kInt64, batch)});
    const Wire ends = PerEntry(Sliced(builder_, padded, 0, Number(0), batch));
    const Wire starts = PerEntry(Sliced(builder_, padded, 0, batch, Do(kAdd, batch, batch)));
    return BiasUnless(Do(kAnd, Do(kLess, places, ends), Do(kGreaterOrEqual, places, starts)), fill);
  }

  Wire Attend(Wire query, Wire key, Wire value, Wire bias, bool is_causal) const {
    RequireGroups(query, key);
    const AttentionOptions options{Scale(query),
                                   is_causal ? Causality::kFromEnd : Causality::kNone};
    return JoinHeads(builder_, builder_.Add<Attention>({query, key, value, bias}, options));
  }

  // Given the query, the key and the value as [batch, steps, heads * size]. `past` and the second
  // output have the keys and the values in one tensor.
  Wires AttendProjections(Wires heads, Wire mask, Wire past, Wire bias) const;

  // For what the fused operator cannot do: cap the scores, or let a sink take a share of each row.
  Wire AttendStepwise(Wire query, Wire key, Wire value, Wire bias, Wire sink) const {
    Wire scores = AttentionScores(builder_, query, key, Scale(query));
    if (const float cap = node_.Float("softcap", 0); cap > 0) {
      const Wire limit = ScalarLike(builder_, scores, cap);
      scores = Do(kMul, Apply(builder_, {UnaryKind::kTanh}, Do(kDiv, scores, limit)), limit);
    }
    scores = Sum(scores, bias);
    if (sink != nullptr) {
      const Wire column = Concatenated(builder_, {SizesOf(builder_, scores, 0, 3), Number(1)});
      sink = builder_.Add<Expand>({Reshaped(builder_, sink, Ints{-1, 1, 1}), column});
      scores = Concatenated(builder_, {scores, sink}, 3);
    }
    Wire shares = builder_.Add<Softmax>({scores}, SoftmaxKind::kSoftmax, -1);
    if (sink != nullptr) shares = Sliced(builder_, shares, 3, 0, -1);
    return JoinHeads(builder_, GroupedProduct(builder_, shares, value));
  }

  // `positions` is [batch, steps], and `head_axis` is where `x` has its heads.
  Wire Rotate(Wire x, int64_t head_axis, Wire positions, size_t first_cache,
              bool interleaved) const {
    Require(node_.input(first_cache) && node_.input(first_cache + 1),
            "the cosines or the sines are missing");
    const Dim half = Ranked(node_.input(first_cache)->fact, 2, "the cosines").dim(1);
    const auto angles = [&](size_t input) {
      return Unsqueezed(builder_, builder_.Add<Gather>({node_.input(input), positions}),
                        {head_axis});
    };
    return Rotated(builder_, x, angles(first_cache), angles(first_cache + 1),
                   half.is_integer() ? (half * 2).value() : node_.Int("rotary_embedding_dim", 0),
                   interleaved);
  }

  const SourceNode& node_;
  Builder& builder_;
};

Wires Expansion::AttendProjections(Wires heads, Wire mask, Wire past, Wire bias) const {
  Refuse(node_.Flag("do_rotary") || node_.Flag("past_present_share_buffer"),
         "do_rotary or past_present_share_buffer");
  for (size_t i = 0; i < heads.size(); ++i) {
    heads[i] = SplitHeads(builder_, heads[i], node_.Int("num_heads"));
    if (i > 0 && past != nullptr) heads[i] = After(Selected(builder_, past, 0, i - 1), heads[i]);
  }
  bias = Sum(PaddingBias(mask, heads[1]), bias);
  const Wire output = Attend(heads[0], heads[1], heads[2], bias, node_.Flag("unidirectional"));
  if (!node_.wants(1)) return {output};
  return {output, Concatenated(builder_, {Unsqueezed(builder_, heads[1], {0}),
                                          Unsqueezed(builder_, heads[2], {0})})};
}

Wires Expansion::PackedAttention() const {
  const Ints sizes = node_.IntList("qkv_hidden_sizes");
  Require(sizes.empty() || sizes.size() == 3, "qkv_hidden_sizes must have three elements");
  const auto thirds = [&](Wire x) {
    if (x == nullptr) return Wires(3);
    return sizes.empty() ? SplitEvenly(builder_, x, -1, 3) : SplitBySizes(builder_, x, -1, sizes);
  };
  Wires parts = thirds(node_.input(1));
  const Wires biases = thirds(node_.input(2));
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = Sum(MatrixProduct(builder_, node_.input(0), parts[i]), biases[i]);
  }
  return AttendProjections(parts, node_.input(3), node_.input(4), node_.input(5));
}

Wires Expansion::QuantizedAttention() const {
  const Wire projected =
      IntegerMatrixProduct(builder_, {.x = node_.input(0),
                                      .weights = node_.input(1),
                                      .x_zero = node_.input(6),
                                      .weight_zero = node_.input(7),
                                      .scale = Do(kMul, node_.input(3), node_.input(4)),
                                      .shift = node_.input(2)});
  return AttendProjections(SplitEvenly(builder_, projected, -1, 3), node_.input(5), node_.input(8),
                           nullptr);
}

Wires Expansion::MultiHeadAttention() const {
  Refuse(node_.input(8) || node_.input(9) || node_.wants(3),
         "a shared cache buffer or the output qk");
  const int64_t count = node_.Int("num_heads");
  Wires heads(3);
  Wire biases = node_.input(3);
  Wire start = Number(0);
  for (size_t i = 0; i < heads.size(); ++i) {
    // A packed input has the operands that follow it too, along its fourth axis.
    size_t source = i;
    while (node_.input(source) == nullptr) --source;
    Wire x = node_.input(source);
    Require(source == i || RankOf(x) == 5, "input {} is missing", i);
    if (RankOf(x) == 4) {
      heads[i] = x;
      continue;
    }
    if (RankOf(x) == 5)
      x = Reshaped(builder_, Selected(builder_, x, 3, i - source), Ints{0, 0, -1});
    const Wire end = Do(kAdd, start, SizeOfAxis(builder_, x, 2));
    if (biases != nullptr) x = Sum(x, Sliced(builder_, biases, 0, start, end));
    start = end;
    heads[i] = After(i > 0 ? node_.input(5 + i) : nullptr, SplitHeads(builder_, x, count));
  }
  const Wire bias = Sum(PaddingBias(node_.input(4), heads[1]), node_.input(5));
  return {Attend(heads[0], heads[1], heads[2], bias, node_.Flag("unidirectional")), heads[1],
          heads[2]};
}

Wires Expansion::GroupQueryAttention() const {
  Refuse(node_.input(12) || node_.input(13) || node_.input(16) ||
             node_.Flag("sliding_window_cache") || node_.wants(3),
         "a quantised or sliding cache, query_seqlens or the output qk");
  Require(node_.input(5) && node_.input(6) && !node_.input(1) == !node_.input(2),
          "it needs seqlens_k and total_sequence_length, and a key goes with a value");
  const Ints counts{node_.Int("num_heads"), node_.Int("kv_num_heads"), node_.Int("kv_num_heads")};
  Wires heads(3);
  if (node_.input(1) == nullptr) {
    const Dim all = Dim(counts[0]) + counts[1] + counts[2];
    heads = SplitBySizes(builder_, Unpacked(builder_, node_.input(0), all.value()), 2, counts);
  }

  // Each batch entry has its own length. A prompt, which is the whole sequence, starts at 0.
  const Wire steps = SizeOfAxis(builder_, node_.input(0), 1);
  const Wire total = Reshaped(builder_, Integers(node_.input(6)), Ints{1});
  const Wire lengths = Do(kAdd, Reshaped(builder_, Integers(node_.input(5)), Ints{-1}), Number(1));
  const Wire starts =
      builder_.Add<Where>({Do(kEqual, steps, total), Number(0), Do(kSub, lengths, steps)});
  const Wire places = Do(kAdd, Unsqueezed(builder_, starts, {1}), CountUpTo(builder_, steps));
  for (size_t i = 0; i < heads.size(); ++i) {
    Wire& x = heads[i];
    if (x == nullptr) x = Unpacked(builder_, node_.input(i), counts[i]);
    if (i < 2 && node_.input(14 + i) != nullptr) {
      const float epsilon = node_.Float(i == 0 ? "q_norm_epsilon" : "k_norm_epsilon",
                                        node_.Float("qk_norm_epsilon", 1e-6f));
      x = builder_.Add<LayerNorm>({x, node_.input(14 + i)}, LayerNormOptions{-1, epsilon, false});
    }
    if (i < 2 && node_.Flag("do_rotary")) {
      x = Rotate(x, 2, node_.input(9) ? node_.input(9) : places, 7,
                 node_.Flag("rotary_interleaved"));
    }
    x = Permute(builder_, x, {0, 2, 1, 3});
    if (i == 0) continue;
    const Wire past =
        node_.input(2 + i) ? node_.input(2 + i) : Sliced(builder_, x, 2, Number(0), Number(0));
    x = builder_.Add<AppendRows>({past, x, starts, Do(kMax, total, Length(past))});
  }

  const bool is_causal = node_.Flag("causal", true);
  const Wire keys =
      CountUpTo(builder_, Do(kMax, total, node_.input(3) ? Length(node_.input(3)) : total));
  const Wire place = Unsqueezed(builder_, places, {1, 3});
  Wire allowed = Do(kLess, keys, PerEntry(lengths));
  if (is_causal) allowed = Do(kAnd, allowed, Do(kLessOrEqual, keys, place));
  if (const int64_t window = node_.Int("local_window_size", -1); window >= 0) {
    allowed = Do(kAnd, allowed, Do(kLess, Do(kSub, place, keys), Number(window)));
  }
  const Wire bias = Sum(BiasUnless(allowed, std::numeric_limits<float>::lowest()), node_.input(10));
  Wire sink = node_.input(11);
  if (sink == nullptr && node_.Int("smooth_softmax", 0) == 1)
    sink = ScalarLike(builder_, heads[0], 0);
  const Wire output = sink != nullptr || node_.Float("softcap", 0) > 0
                          ? AttendStepwise(heads[0], heads[1], heads[2], bias, sink)
                          : Attend(heads[0], heads[1], heads[2], bias, is_causal);
  return {output, heads[1], heads[2]};
}

Wires Expansion::RotaryEmbedding() const {
  const Wire x = node_.input(0);
  const bool is_packed = RankOf(x) == 3;
  Wire positions = node_.input(1);
  if (RankOf(positions) < 2) {
    const Wire steps = CountUpTo(builder_, SizeOfAxis(builder_, x, is_packed ? 1 : 2));
    positions = Do(kAdd, Reshaped(builder_, Integers(positions), Ints{1, 1}), steps);
  }
  Wire heads = x;
  if (is_packed) {
    Dim count = node_.Int("num_heads", 0);
    if (count == 0)
      count = x->fact.dim(2) / (2 * Ranked(node_.input(2)->fact, 2, "the cosines").dim(1));
    Refuse(!count.is_integer(), "a number of heads that is unknown at load");
    heads = Unpacked(builder_, x, count.value());
  }
  const Wire turned = Rotate(heads, is_packed ? 2 : 1, positions, 2, node_.Flag("interleaved"));
  return {Reshaped(builder_, turned, SizesOf(builder_, x))};
}

template <Wires (Expansion::*kExpand)() const>
Wires Import(const SourceNode& node) {
  return (Expansion(node).*kExpand)();
}

constexpr ImportRow kRows[] = {
    {"com.microsoft.Attention", Import<&Expansion::PackedAttention>, kWidenFloats},
    {"com.microsoft.GroupQueryAttention", Import<&Expansion::GroupQueryAttention>, kWidenFloats},
    {"com.microsoft.MultiHeadAttention", Import<&Expansion::MultiHeadAttention>, kWidenFloats},
    {"com.microsoft.QAttention", Import<&Expansion::QuantizedAttention>, kWidenFloats},
    {"com.microsoft.RotaryEmbedding", Import<&Expansion::RotaryEmbedding>, kWidenFloats},
};

}  // namespace

ImportRows MicrosoftAttentionImports() { return kRows; }

}  // namespace sanderling
