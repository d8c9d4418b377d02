// Rotary position embeddings. Angles are [batch, steps, pairs], or lack the batch.
#include "ops/attention/rotary.h"

#include "onnx/import/attention/expansion.h"
#include "onnx/import/attention/parts.h"
#include "onnx/import/refusal.h"
#include "onnx/import/row.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/slice.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum BinaryKind;

class Rotation : public Expansion {
 public:
  using Expansion::Expansion;

 protected:
  int64_t RotatedSize() const {
    const int64_t size = node_.Int("rotary_embedding_dim", 0);
    Require(size >= 0 && size % 2 == 0, "{} elements cannot be rotated in pairs", size);
    return size;
  }

  // Input 0 has packed heads or not. Without num_heads, a packed head is as large as what turns.
  Wires Rotate(Wire cosines, Wire sines, Wire rotated) const {
    const Wire x = Input(0);
    const int64_t given = node_.Int("num_heads", 0);
    const bool is_ranked = x->fact.has_rank();
    Wire heads = x;
    Ints head_axes{-3};
    if (!is_ranked || x->fact.rank() != 4) {
      const Wire count = given != 0
                             ? Number(given)
                             : Do(kDiv, SizeOf(x, -1), Do(kMul, SizeOf(cosines, -1), Number(2)));
      heads = is_ranked ? Unpacked(builder_, x, count) : AroundSteps(builder_, x, count);
      head_axes = is_ranked ? Ints{-2} : Ints{-4, -2};
    }
    const Dim turning =
        ScalarOf((rotated != nullptr ? rotated : SizeOf(heads, -1))->fact, "a size");
    Require(!cosines->fact.has_rank() || MayEqual(cosines->fact.dim(-1) * 2, turning),
            "the caches must have one angle for every two of the {} rotated elements", turning);
    const Wire turned = builder_.Add<Rotary>(
        {heads, Unsqueezed(builder_, cosines, head_axes), Unsqueezed(builder_, sines, head_axes)},
        node_.Flag("interleaved"));
    return {Reshaped(builder_, turned, SizesOf(builder_, x))};
  }
};

class StandardRotation : public Rotation {
 public:
  using Rotation::Rotation;

  Wires Outputs() const {
    return Rotate(Angles(1), Angles(2), RotatedSize() != 0 ? Number(RotatedSize()) : nullptr);
  }

 private:
  Wire Angles(size_t input) const {
    Wire angles = Input(input);
    if (Input(3) != nullptr) angles = builder_.Add<Gather>({angles, Input(3)});
    Ranked(angles->fact, 3, "the cached angles of the positions");
    return angles;
  }
};

// onnxruntime's, whose inputs are x, the positions and the two tables.
class TableRotation : public Rotation {
 public:
  using Rotation::Rotation;

 protected:
  Wire Pairs() const {
    return RotatedSize() != 0 ? Number(RotatedSize() / 2) : SizeOf(Input(2), 1);
  }

  Wire Lookup(size_t input, Wire positions) const {
    Wire table = Input(input);
    const Dim width = Ranked(table->fact, 2, "a table of cosines or sines").dim(1);
    if (RotatedSize() != 0 && width != RotatedSize() / 2) {
      // onnxruntime reads a wider table as if its rows had just the pairs that turn.
      const Wire rows = SizeOf(table, 0);
      const Wire flat = Sliced(builder_, Reshaped(builder_, table, Ints{-1}), 0, Number(0),
                               Do(kMul, rows, Pairs()));
      Require(!width.is_integer() || width.value() > RotatedSize() / 2,
              "tables of {} angles cannot rotate {} elements", width, RotatedSize());
      table = Reshaped(builder_, flat, Concatenated(builder_, {rows, Pairs()}));
    }
    return builder_.Add<Gather>({table, positions});
  }
};

class MicrosoftRotation : public TableRotation {
 public:
  using TableRotation::TableRotation;

  Wires Outputs() const {
    RefuseIf(node_.Float("scale", 1) != 1, "a scale other than 1");
    Wire positions = Input(1);
    if (!positions->fact.has_rank() || positions->fact.rank() < 2) {
      // One number is the position of the first step.
      const Wire steps = CountUpTo(builder_, SizeOf(Input(0), -2));
      positions =
          Do(kAdd, positions, Choose(Do(kLess, RankOf(positions), Number(2)), steps, Number(0)));
    }
    return Rotate(Lookup(2, positions), Lookup(3, positions), Do(kMul, Pairs(), Number(2)));
  }
};

// Each pair turns by the token's position in time, in height or in width.
class MultimodalRotation : public TableRotation {
 public:
  using TableRotation::TableRotation;

  Wires Outputs() const { return Rotate(Angles(2), Angles(3), Do(kMul, Pairs(), Number(2))); }

 private:
  static constexpr int64_t kAxes = 3;

  Wire Angles(size_t table) const {
    const Ints sections = node_.IntList("mrope_section");
    Require(sections.size() == kAxes && std::ranges::min(sections) >= 0 &&
                MayEqual(Dim(sections[0]) + sections[1] + sections[2],
                         ScalarOf(Pairs()->fact, "the number of angles")),
            "mrope_section must divide the angles into three");
    const int64_t layout = node_.Int("mrope_layout", 0);
    Require(layout == 0 || layout == 1, "mrope_layout must be 0 or 1, not {}", layout);
    RequireSizes(Input(1)->fact, {kAxes, Dim::Unknown(), Dim::Unknown()}, "position_ids");

    const Wire pairs = CountUpTo(builder_, Pairs());
    const auto along = [&](int64_t axis) {
      return Lookup(table, Selected(builder_, Input(1), 0, axis));
    };
    Wire angles = along(0);
    int64_t start = 0;
    for (int64_t axis = 1; axis < kAxes; ++axis) {
      start += sections[axis - 1];
      const Wire is_its =
          layout == 0 ? Do(kGreaterOrEqual, pairs, Number(start))
                      : Do(kAnd, Do(kEqual, Do(kMod, pairs, Number(kAxes)), Number(axis)),
                           Do(kLess, Do(kDiv, pairs, Number(kAxes)), Number(sections[axis])));
      angles = Choose(is_its, along(axis), angles);
    }
    const float scale = node_.Float("scale", 1);
    return scale != 1 ? Do(kMul, angles, ScalarLike(builder_, angles, scale)) : angles;
  }
};

constexpr ImportRow kRows[] = {
    {"RotaryEmbedding", Expansion::Import<StandardRotation>, kWidenFloats},
    {"com.microsoft.MRotaryEmbedding", Expansion::Import<MultimodalRotation>, kWidenFloats},
    {"com.microsoft.RotaryEmbedding", Expansion::Import<MicrosoftRotation>, kWidenFloats},
};

}  // namespace

ImportRows RotaryImports() { return kRows; }

}  // namespace sanderling
