// onnxruntime's GroupQueryAttention. Its cache keeps the type that it came in.
#include <algorithm>

#include "onnx/import/attention/expansion.h"
#include "onnx/import/attention/parts.h"
#include "onnx/import/refusal.h"
#include "onnx/import/row.h"
#include "ops/attention/append_rows.h"
#include "ops/attention/rotary.h"
#include "ops/attention/slide_rows.h"
#include "ops/elementwise/cast.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/block_matmul.h"
#include "ops/reduction/normalization.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum BinaryKind;
using enum ElementType;

class GroupQueryAttention : public Expansion {
 public:
  explicit GroupQueryAttention(const SourceNode& node)
      : Expansion(node),
        steps_(SizeOf(Input(kQuery), 1)),
        total_(Reshaped(builder_, Integers(Input(kTotalLength)), Ints{1})),
        lengths_(Do(kAdd, Integers(Input(kLastPlaces)), Number(1))),
        is_prompt_(Do(kEqual, steps_, total_)),
        starts_(Input(kTokenCounts) != nullptr
                    ? Do(kSub, lengths_, Integers(Input(kTokenCounts)))
                    : Choose(is_prompt_, Number(0), Do(kSub, lengths_, steps_))),
        places_(Do(kAdd, Unsqueezed(builder_, starts_, {1}), CountUpTo(builder_, steps_))) {}

  Wires Outputs() const {
    RefuseIf(node_.Flag("qk_output"), "qk_output");
    RefuseIf(node_.wants(3), "output_qk");
    Require(!Input(kKey) == !Input(kValue) && !Input(kPast) == !Input(kPast + 1),
            "a key goes with a value, and past_key with past_value");
    const Wires heads = Heads();
    const Side keys = Extended(0, heads[kKey]);
    const Side values = Extended(1, heads[kValue]);

    // A scale of the cache's channels is one of the query's, or of the result's.
    Wire query = heads[kQuery];
    if (keys.scale != nullptr) query = Do(kMul, query, ForEachQueryHead(keys.scale));
    const Causality causality = node_.Flag("causal") ? Causality::kFromEnd : Causality::kNone;
    Wire output = Attend({query, keys.levels, values.levels, Bias(keys), Sinks(), Spans(keys)},
                         {.causality = causality,
                          .nan_as_zero = true,
                          .softcap = std::max(node_.Float("softcap", 0), 0.0f),
                          .window = node_.Int("local_window_size")});
    if (values.scale != nullptr) output = Do(kMul, output, ForEachQueryHead(values.scale));
    return {ImplicitCastTo(builder_, JoinHeads(builder_, output), Input(kQuery)->fact.type()),
            keys.present, values.present};
  }

 private:
  // One for the keys is followed by that for the values. So are the query's norm and the cosines.
  enum Operand : uint8_t {
    kQuery,
    kKey,
    kValue,
    kPast,
    kLastPlaces = 5,
    kTotalLength,
    kCosines,
    kPositions = 9,
    kScoreBias,
    kSinks,
    kScale,
    kNorm = 14,
    kTokenCounts = 16,
  };

  struct Side {
    Wire present;
    Wire levels;       // What the queries attend to, in float32 but not yet scaled.
    Wire scale;        // Null unless it is quantised.
    Wire first_place;  // Of each entry's first row in `levels`. Null for 0.
  };

  Wire Floats(size_t input) const {
    return Input(input) != nullptr ? ImplicitCastTo(builder_, Input(input), kFloat32) : nullptr;
  }

  Wires Heads() const {
    const Ints counts{node_.Int("num_heads"), node_.Int("kv_num_heads"), node_.Int("kv_num_heads")};
    Wires heads(3);
    if (Input(kKey) == nullptr) {
      const Dim all = Dim(counts[0]) + counts[1] + counts[2];
      heads = SplitBySizes(builder_, Unpacked(builder_, Floats(kQuery), all.value()), 2, counts);
    }
    for (size_t i = 0; i < heads.size(); ++i) {
      Wire& x = heads[i];
      if (x == nullptr) x = Unpacked(builder_, Floats(i), counts[i]);
      if (i != kValue && Input(kNorm + i) != nullptr) {
        const float epsilon = node_.Float(i == kQuery ? "q_norm_epsilon" : "k_norm_epsilon",
                                          node_.Float("qk_norm_epsilon"));
        x = builder_.Add<LayerNorm>({x, Floats(kNorm + i)}, LayerNormOptions{-1, epsilon, false});
      }
      if (i != kValue && node_.Flag("do_rotary")) x = Rotate(x);
      x = Permute(builder_, x, {0, 2, 1, 3});
    }
    return heads;
  }

  // A layer that shares another's cache has a key of no steps.
  bool HasStepsOfQuery(Wire steps) const {
    return ScalarOf(steps->fact, "a length") == ScalarOf(steps_->fact, "a length");
  }

  Wire RotaryPositions() const {
    const Wire given = Input(kPositions);
    if (Input(kTokenCounts) != nullptr) {
      // The tables need not reach to the padding.
      return given != nullptr ? given : Do(kMin, places_, Do(kSub, total_, Number(1)));
    }
    if (given == nullptr) return places_;
    // Of a prompt's positions only the first counts.
    const Wire first = Sliced(builder_, Integers(given), 0, 0, 1);
    return Choose(is_prompt_, Do(kAdd, places_, first), given);
  }

  Wire Rotate(Wire x) const {
    Require(Input(kCosines) && Input(kCosines + 1), "the cosines or the sines are missing");
    Wire positions = RotaryPositions();
    if (!HasStepsOfQuery(SizeOf(x, 1))) {
      positions = Sliced(builder_, positions, 1, Number(0), SizeOf(x, 1));
    }
    const auto angles = [&](size_t input) {
      Ranked(Input(input)->fact, 2, "a table of cosines or sines");
      return Unsqueezed(builder_, builder_.Add<Gather>({Floats(input), positions}), {2});
    };
    return builder_.Add<Rotary>({x, angles(kCosines), angles(kCosines + 1)},
                                node_.Flag("rotary_interleaved"));
  }

  // A scalar, or [heads, 1, size]. `side` is 0 for the keys and 1 for the values.
  Wire CacheScale(size_t side) const {
    const size_t kind = node_.Choice(side == 0 ? "k_quant_type" : "v_quant_type",
                                     {"NONE", "PER_TENSOR", "PER_CHANNEL"});
    const Wire scale = Input(kScale + side);
    Require((kind != 0) == (scale != nullptr), "a quantised cache goes with k_scale and v_scale");
    if (kind == 0) return nullptr;
    return Reshaped(builder_, scale, kind == 1 ? Ints{} : Ints{node_.Int("kv_num_heads"), 1, -1});
  }

  Wire ForEachQueryHead(Wire scale) const {
    if (scale->fact.rank() == 0) return scale;
    const Wire heads = Number(node_.Int("num_heads"));
    const Wire sharing = Do(kDiv, heads, Number(node_.Int("kv_num_heads")));
    return builder_.Add<Gather>({scale, Do(kDiv, CountUpTo(builder_, heads), sharing)});
  }

  ElementType CacheType(Wire past, bool is_quantized) const {
    if (!is_quantized) {
      const ElementType type = (past != nullptr ? past : Input(kQuery))->fact.type();
      Require(ByteWidth(type) > 1, "a cache of {} needs k_quant_type and v_quant_type", type);
      return type;
    }
    const int64_t bits = node_.Int("kv_cache_bit_width", 8);
    const ElementType type = past != nullptr ? past->fact.type() : bits == 4 ? kUint8 : kInt8;
    Require(ByteWidth(type) == 1 && bits == (type == kUint8 ? 4 : 8),
            "a cache of {} cannot have a kv_cache_bit_width of {}", type, bits);
    return type;
  }

  // A uint8 holds two levels, each 8 too high.
  Wire Stored(Wire levels, ElementType type) const {
    if (IsFloat(type)) return ImplicitCastTo(builder_, levels, type);
    const float bound = type == kUint8 ? 8 : 128;
    levels = Apply(builder_, {UnaryKind::kClamp, -bound, bound - 1},
                   Apply(builder_, {UnaryKind::kRound}, levels));
    if (type != kUint8) return CastTo(builder_, levels, type);
    const Wire raised = Apply(builder_, {UnaryKind::kAffine, 1, bound}, levels);
    return PackedFields(builder_, CastTo(builder_, raised, type), 4);
  }

  Wire Levels(Wire stored) const {
    if (stored->fact.type() != kUint8) return ImplicitCastTo(builder_, stored, kFloat32);
    return Apply(builder_, {UnaryKind::kAffine, 1, -8},
                 CastTo(builder_, UnpackedFields(builder_, stored, 4), kFloat32));
  }

  Side Extended(size_t side, Wire added) const {
    const Wire scale = CacheScale(side);
    Wire past = Input(kPast + side);
    added = Stored(scale != nullptr ? Do(kDiv, added, scale) : added,
                   CacheType(past, scale != nullptr));
    if (node_.Flag("sliding_window_cache")) {
      Require(past != nullptr && node_.Flag("causal"), "a sliding cache needs a past and causal");
      const Wires slid = builder_.AddNode(MakeOp<SlideRows>(node_.Int("local_window_size")),
                                          {past, added, starts_, lengths_});
      return {slid[0], Levels(slid[1]), scale, slid[2]};
    }
    if (past == nullptr) past = Sliced(builder_, added, 2, Number(0), Number(0));
    // The new rows end where the queries do.
    const Wire rows = SizeOf(added, 2);
    const Wire starts = HasStepsOfQuery(rows) ? starts_ : Do(kAdd, starts_, Do(kSub, steps_, rows));
    const Wire present =
        builder_.Add<AppendRows>({past, added, starts, Do(kMax, total_, SizeOf(past, 2))});
    return {present, Levels(present), scale, nullptr};
  }

  Wire Spans(const Side& cache) const {
    const Wire spans = Concatenated(
        builder_, {Unsqueezed(builder_, starts_, {1}), Unsqueezed(builder_, lengths_, {1})}, 1);
    if (cache.first_place == nullptr) return spans;
    return Do(kSub, spans, Unsqueezed(builder_, cache.first_place, {1}));
  }

  // The given bias has a column for each place in the sequence.
  Wire Bias(const Side& cache) const {
    const Wire bias = Floats(kScoreBias);
    if (bias == nullptr) return nullptr;
    const Wire rows = SizeOf(cache.levels, 2);
    if (cache.first_place == nullptr) return Fitted(bias, rows);
    return ColumnsAt(bias, Sum(CountUpTo(builder_, rows), PerEntry(cache.first_place)));
  }

  // `columns` is [batch, 1, 1, count], and may reach past the end.
  Wire ColumnsAt(Wire bias, Wire columns) const {
    const auto broadcast = [&](Wire x, Wire other) {
      return builder_.Add<Expand>(
          {x, Concatenated(builder_, {SizesOf(builder_, other, 0, 3), Number(1)})});
    };
    columns = Do(kMin, columns, Do(kSub, SizeOf(bias, 3), Number(1)));
    return builder_.Add<GatherElements>({broadcast(bias, columns), broadcast(columns, bias)}, 3);
  }

  Wire Sinks() const {
    if (Input(kSinks) != nullptr || node_.Int("smooth_softmax") != 1) return Floats(kSinks);
    return ZerosOfShape(builder_, kFloat32, Number(node_.Int("num_heads")));
  }

  Wire steps_;
  Wire total_;
  // Each batch entry has its own length. A prompt, which is the whole sequence, starts at 0.
  Wire lengths_;
  Wire is_prompt_;
  Wire starts_;
  // Of the queries in their sequences, as [batch, steps].
  Wire places_;
};

constexpr ImportRow kRows[] = {
    {"com.microsoft.GroupQueryAttention", Expansion::Import<GroupQueryAttention>},
};

}  // namespace

ImportRows GroupQueryAttentionImports() { return kRows; }

}  // namespace sanderling
