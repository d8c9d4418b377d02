// onnxruntime's attention operators whose every head has its own keys.
#include <cmath>

#include "onnx/import/attention/expansion.h"
#include "onnx/import/attention/parts.h"
#include "onnx/import/refusal.h"
#include "onnx/import/row.h"
#include "ops/attention/append_rows.h"
#include "ops/elementwise/cast.h"
#include "ops/indexing/gather.h"
#include "ops/integer/products.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/matmul.h"
#include "ops/shapes/range.h"

namespace sanderling {
namespace {

using enum BinaryKind;

class MaskedAttention : public Expansion {
 public:
  using Expansion::Expansion;

 protected:
  Wire After(Wire past, Wire heads) const {
    return past != nullptr ? Concatenated(builder_, {past, heads}, 2) : heads;
  }

  // What a mask of any of the schema's forms adds to the scores of `heads`.
  Wire PaddingBias(Wire mask, const Wires& heads, Wire keys) const {
    if (mask == nullptr) return nullptr;
    const float fill = node_.Float("mask_filter_value", -10000);
    const Wire batch = SizeOf(heads[0], 0);
    if (!mask->fact.has_rank()) {
      const Wire rank = RankOf(mask);
      const Wire rows = Choose(Do(kEqual, rank, Number(3)), SizeOf(heads[0], 2), Number(1));
      const Wire flat = Integers(mask);
      const Wire flags = Reshaped(builder_, Fitted(flat, Do(kMul, batch, Do(kMul, rows, keys))),
                                  Concatenated(builder_, {batch, Number(1), rows, keys}));
      return BiasUnless(Choose(Do(kEqual, rank, Number(1)), WithinBounds(flat, batch, keys),
                               Do(kGreater, flags, Number(0))),
                        fill);
    }
    const size_t rank = mask->fact.rank();
    RefuseIf(rank > 3, "a mask of rank 4");
    if (rank <= 1) return BiasUnless(WithinBounds(Integers(mask), batch, keys), fill);
    const Wire allowed = Do(kGreater, mask, ScalarLike(builder_, mask, 0));
    return BiasUnless(Unsqueezed(builder_, allowed, rank == 2 ? Ints{1, 2} : Ints{1}), fill);
  }

  // Given the query, the key and the value as [batch, steps, heads * size]. `past` and the second
  // output have the keys and the values in one tensor.
  Wires AttendProjections(Wires heads, Wire mask, Wire past, Wire bias) const {
    RefuseIf(node_.Flag("do_rotary"), "do_rotary");
    RefuseIf(node_.Flag("past_present_share_buffer"), "past_present_share_buffer");
    for (size_t i = 0; i < heads.size(); ++i) {
      heads[i] = SplitHeads(builder_, heads[i], node_.Int("num_heads"));
      if (i > 0 && past != nullptr) heads[i] = After(Selected(builder_, past, 0, i - 1), heads[i]);
    }
    heads.push_back(Sum(PaddingBias(mask, heads, SizeOf(heads[1], 2)), bias));
    const Causality causality =
        node_.Flag("unidirectional") ? Causality::kFromEnd : Causality::kNone;
    const Wire output = JoinHeads(builder_, Attend(heads, {.causality = causality}));
    if (!node_.wants(1)) return {output};
    return {output, Concatenated(builder_, {Unsqueezed(builder_, heads[1], {0}),
                                            Unsqueezed(builder_, heads[2], {0})})};
  }

 private:
  // `bounds` starts with each entry's end. The starts follow only if it has two numbers for each:
  // what else may follow are running sums that a GPU's kernel wants.
  Wire WithinBounds(Wire bounds, Wire batch, Wire keys) const {
    const Wire places = CountUpTo(builder_, keys);
    const Wire twice = Do(kAdd, batch, batch);
    const Wire starts = Choose(Do(kEqual, SizeOf(bounds, 0), twice),
                               Sliced(builder_, Fitted(bounds, twice), 0, batch, twice), Number(0));
    const Wire ends = Sliced(builder_, bounds, 0, Number(0), batch);
    return Do(kAnd, Do(kLess, places, PerEntry(ends)),
              Do(kGreaterOrEqual, places, PerEntry(starts)));
  }
};

class ProjectedAttention : public MaskedAttention {
 public:
  using MaskedAttention::MaskedAttention;

  Wires Outputs() const {
    RefuseIf(node_.Int("rotary_embedding_dim", 0) != 0, "rotary_embedding_dim");
    RefuseIf(Input(6) != nullptr, "past_sequence_length");
    const Ints sizes = node_.IntList("qkv_hidden_sizes");
    Require(sizes.empty() || sizes.size() == 3, "qkv_hidden_sizes must have three elements");
    const auto thirds = [&](Wire x) {
      if (x == nullptr) return Wires(3);
      return sizes.empty() ? SplitEvenly(builder_, x, -1, 3) : SplitBySizes(builder_, x, -1, sizes);
    };
    Wires parts = thirds(Input(1));
    const Wires biases = thirds(Input(2));
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i] = Sum(MatrixProduct(builder_, Input(0), parts[i]), biases[i]);
    }
    return AttendProjections(parts, Input(3), Input(4), Input(5));
  }
};

class QuantizedAttention : public MaskedAttention {
 public:
  using MaskedAttention::MaskedAttention;

  Wires Outputs() const {
    const Wire projected = IntegerMatrixProduct(builder_, {.x = Input(0),
                                                           .weights = Input(1),
                                                           .x_zero = Input(6),
                                                           .weight_zero = Input(7),
                                                           .scale = Do(kMul, Input(3), Input(4)),
                                                           .shift = Input(2)});
    return AttendProjections(SplitEvenly(builder_, projected, -1, 3), Input(5), Input(8), nullptr);
  }
};

class MultiHeadAttention : public MaskedAttention {
 public:
  using MaskedAttention::MaskedAttention;

  Wires Outputs() const {
    RefuseIf(Input(kBeams) != nullptr, "cache_indirection");
    RefuseIf(node_.wants(3), "the output qk");
    Require(!Input(kPastKey) == !Input(kPastValue), "past_key goes with past_value");
    Wires heads = Heads();
    const Wire steps = SizeOf(heads[0], 2);
    const Wire added = SizeOf(heads[1], 2);
    // With a length, the past is a buffer of fixed size of which that much is filled.
    const bool is_fixed = Input(kPastKey) != nullptr && Input(kPastLength) != nullptr;
    const Wire past_length = is_fixed                     ? Integers(Input(kPastLength))
                             : Input(kPastKey) != nullptr ? SizeOf(Input(kPastKey), 2)
                                                          : Number(0);
    Wires outputs(3);
    for (const size_t i : {1, 2}) {
      const Wire past = Input(kPastKey + i - 1);
      if (is_fixed) {
        const Wire starts = builder_.Add<Expand>({past_length, SizeOf(past, 0)});
        outputs[i] = builder_.Add<AppendRows>({past, heads[i], starts, SizeOf(past, 2)});
        heads[i] = Sliced(builder_, outputs[i], 2, Number(0), Do(kAdd, past_length, added));
      } else {
        outputs[i] = heads[i] = After(past, heads[i]);
      }
    }

    const Wire keys = SizeOf(heads[1], 2);
    Wire bias = Sum(PaddingBias(Input(kMask), heads, keys), Input(kScoreBias));
    AttentionOptions options;
    if (node_.Flag("unidirectional")) {
      if (ScalarOf(steps->fact, "a length") == ScalarOf(added->fact, "a length")) {
        options.causality = Causality::kFromEnd;
      } else {
        bias = Sum(bias, CausalBias(steps, keys, past_length));
      }
    }
    heads.push_back(bias);
    outputs[0] = JoinHeads(builder_, Attend(heads, options));
    return outputs;
  }

 private:
  enum Operand : uint8_t {
    kBias = 3,
    kMask,
    kScoreBias,
    kPastKey,
    kPastValue,
    kPastLength,
    kBeams
  };

  // The query, the key and the value. One that comes as heads has had its bias already.
  Wires Heads() const {
    const int64_t count = node_.Int("num_heads");
    Require(count > 0, "there cannot be {} heads", count);
    Wires heads(3);
    Wire start = Number(0);
    const auto next_bias = [&](Wire width) {
      const Wire first = std::exchange(start, Do(kAdd, start, width));
      return Input(kBias) != nullptr ? Sliced(builder_, Input(kBias), 0, first, start) : nullptr;
    };
    for (size_t i = 0; i < heads.size(); ++i) {
      Wire x = Input(i);
      if (x == nullptr || (i < 2 && Input(i + 1) == nullptr)) {
        // A packed input has the operands that follow it too, along its fourth axis.
        size_t source = i;
        while (Input(source) == nullptr) --source;
        Ranked(Input(source)->fact, 5, "an input that stands for the next ones too");
        x = Reshaped(builder_, Selected(builder_, Input(source), 3, i - source), Ints{0, 0, -1});
      }
      if (i == 0 || (x->fact.has_rank() && x->fact.rank() != 4)) {
        heads[i] = SplitHeads(builder_, Sum(x, next_bias(SizeOf(x, 2))), count);
        continue;
      }
      heads[i] = x->fact.has_rank() ? x : AsHeads(builder_, x, Number(count));
      const Wire bias = next_bias(Do(kMul, SizeOf(heads[i], 3), Number(count)));
      if (bias == nullptr || x->fact.has_rank()) continue;
      heads[i] = Sum(heads[i], Choose(Do(kEqual, RankOf(x), Number(3)),
                                      Reshaped(builder_, bias, Ints{count, 1, -1}),
                                      ScalarLike(builder_, bias, 0)));
    }
    return heads;
  }

  // The first query stands at the first key after the past. As in onnxruntime, the last sees all.
  Wire CausalBias(Wire steps, Wire keys, Wire past_length) const {
    const Wire counts = Do(kAdd, Unsqueezed(builder_, CountUpTo(builder_, steps), {1}), Number(1));
    const Wire ends = Choose(Do(kEqual, counts, steps), keys, Do(kAdd, counts, past_length));
    return BiasUnless(Do(kLess, CountUpTo(builder_, keys), ends), -INFINITY);
  }
};

// One step of MultiHeadAttention, with its inputs in another order.
Wires ImportDecoderStep(const SourceNode& node) {
  const auto in = [&](size_t index) { return node.input(index); };
  RefuseIf(in(8) != nullptr, "beam_width");
  RefuseIf(in(1) == nullptr, "a packed query");
  const Wire past_length = node.Flag("past_present_share_buffer") ? in(7) : nullptr;
  return Expansion::Import<MultiHeadAttention>(node.WithInputs(
      {in(0), in(1), in(2), in(10), in(3), in(4), in(5), in(6), past_length, in(9)}));
}

constexpr ImportRow kRows[] = {
    {"com.microsoft.Attention", Expansion::Import<ProjectedAttention>, kWidenFloats},
    {"com.microsoft.DecoderMaskedMultiHeadAttention", ImportDecoderStep, kWidenFloats},
    {"com.microsoft.MultiHeadAttention", Expansion::Import<MultiHeadAttention>, kWidenFloats},
    {"com.microsoft.QAttention", Expansion::Import<QuantizedAttention>, kWidenFloats},
};

}  // namespace

ImportRows MultiHeadAttentionImports() { return kRows; }

}  // namespace sanderling
