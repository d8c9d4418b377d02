// Operators that move data to no purpose, or in two steps where one would do.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/limits.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum Exactness;

constexpr Capture x{0};
constexpr Capture inner{1};
constexpr Capture transposed{2};

Wire IfSameShape(Match& m) { return SameShape(m[x]->fact, m.root()->fact) ? m[x] : Decline(); }

// Empty if it reverses an unknown number of axes.
Shape PermutationOf(Wire transpose) {
  const Shape& permutation = transpose->MadeBy<Transpose>()->permutation();
  const Fact& result = transpose->fact;
  return result.has_rank() ? SpelledOut(permutation, result.rank()) : permutation;
}

Wire NeedlessTranspose(Match& m) {
  return m[x]->fact.has_rank() && std::ranges::is_sorted(PermutationOf(m.root())) ? m[x]
                                                                                  : Decline();
}

Wire OneTranspose(Match& m) {
  const Shape first = PermutationOf(m[inner]);
  Shape both = PermutationOf(m.root());
  if (first.size() != both.size()) return Decline();
  for (int64_t& axis : both) axis = first[axis];
  return Permute(m, m[x], both);
}

std::optional<std::vector<AxisRange>> RangesOf(const Node& slice) {
  return Slice::Ranges(Inputs(slice.InputFacts()));
}

Wire NeedlessSlice(Match& m) {
  const auto ranges = RangesOf(m.node());
  const auto runs_forward = [](const AxisRange& range) {
    return range.step == 1 || range.size == 1;
  };
  return ranges && std::ranges::all_of(*ranges, runs_forward) ? IfSameShape(m) : Decline();
}

// The constant operands of a Slice, for one axis.
struct Bounds {
  int64_t start;
  int64_t end;
  int64_t step;
};
using BoundsByAxis = std::array<std::optional<Bounds>, kMaxRank>;

std::optional<BoundsByAxis> BoundsOf(const Node& slice) {
  const std::optional<Ints> axes = Slice::Axes(Inputs(slice.InputFacts()));
  const Wire steps = slice.input(4);
  if (!axes || !slice.output()->fact.has_rank() || !IsConstant(slice.input(1)) ||
      !IsConstant(slice.input(2)) || (steps != nullptr && !IsConstant(steps))) {
    return std::nullopt;
  }
  BoundsByAxis bounds;
  for (size_t i = 0; i < axes->size(); ++i) {
    const auto at = [&](size_t input) { return slice.input(input)->fact.constant()->IntAt(i); };
    bounds[(*axes)[i]] = {at(1), at(2), steps != nullptr ? at(4) : 1};
  }
  return bounds;
}

std::optional<Bounds> Compose(const AxisRange& first, const AxisRange& second) {
  const Dim start = first.start + first.step * second.start;
  const Dim step = first.step * second.step;
  const Dim end = start + step * second.size;
  if (!start.is_integer() || !step.is_integer() || !end.is_integer()) return std::nullopt;
  if (second.size == 0) return Bounds{0, 0, 1};
  return Bounds{start.value(), end.value() < 0 ? INT64_MIN : end.value(), step.value()};
}

Wire OneSlice(Match& m) {
  const Node& first = *m[inner]->producer;
  const std::optional<BoundsByAxis> before = BoundsOf(first);
  const std::optional<BoundsByAxis> after = BoundsOf(m.node());
  if (!before || !after) return Decline();
  Ints starts;
  Ints ends;
  Ints axes;
  Ints steps;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    std::optional<Bounds> bounds = (*before)[axis] ? (*before)[axis] : (*after)[axis];
    if (!bounds) continue;
    if ((*before)[axis] && (*after)[axis]) {
      bounds = Compose((*RangesOf(first))[axis], (*RangesOf(m.node()))[axis]);
      if (!bounds) return Decline();
    }
    starts.push_back(bounds->start);
    ends.push_back(bounds->end);
    axes.push_back(static_cast<int64_t>(axis));
    steps.push_back(bounds->step);
  }
  return m.Add<Slice>(
      {m[x], m.Constant(starts), m.Constant(ends), m.Constant(axes), m.Constant(steps)});
}

// What a Pad adds before and after every axis, if that is known, crops nothing and fits an axis.
std::optional<Ints> MarginsOf(Wire pad) {
  const std::optional<Dims> amounts = Pad::Amounts(Inputs(pad->producer->InputFacts()));
  if (!amounts) return std::nullopt;
  Ints margins;
  for (const Dim amount : *amounts) {
    if (!amount.is_integer() || amount.value() < 0 || amount.value() > kMaxElements)
      return std::nullopt;
    margins.push_back(amount.value());
  }
  return margins;
}

// What a Pad fills its margins with, if that is one known number other than -0.
std::optional<double> FillOf(Wire pad) {
  if (pad->MadeBy<Pad>()->mode() != PadMode::kConstant) return std::nullopt;
  const Wire value = pad->producer->input(2);
  const std::optional<double> fill = value != nullptr ? SplatValue(value) : 0.0;
  return fill == 0 && std::signbit(*fill) ? std::nullopt : fill;
}

Wire NeedlessPad(Match& m) {
  const std::optional<Ints> margins = MarginsOf(m.root());
  return margins && std::ranges::count(*margins, 0) == std::ssize(*margins) ? m[x] : Decline();
}

Wire OnePad(Match& m) {
  std::optional<Ints> margins = MarginsOf(m[inner]);
  const std::optional<Ints> more = MarginsOf(m.root());
  if (!margins || !more || !FillOf(m.root()) || FillOf(m.root()) != FillOf(m[inner])) {
    return Decline();
  }
  for (size_t i = 0; i < more->size(); ++i) (*margins)[i] += (*more)[i];
  return m.Add(m.node().op, {m[x], m.Constant(*margins), m.node().input(2)});
}

// The Pad is in ONNX's layout until the layout pass has moved it.
Wire PaddedConv(Match& m) {
  const Conv& conv = m.op<Conv>();
  const std::optional<Ints> margins = MarginsOf(m[inner]);
  Window window = conv.window();
  if (!margins || FillOf(m[inner]) != 0 || window.auto_pad != AutoPad::kExplicit ||
      conv.has_fused()) {
    return Decline();
  }
  const size_t rank = margins->size() / 2;
  const size_t spatial_rank = rank - 2;
  window.pads.resize(2 * spatial_rank);
  const Shape permutation = m[transposed] != nullptr ? PermutationOf(m[transposed]) : Shape();
  for (size_t axis = 0; axis < rank; ++axis) {
    const size_t source = permutation.empty() ? axis : permutation[axis];
    for (size_t side = 0; side < 2; ++side) {
      const int64_t margin = (*margins)[side * rank + source];
      if (margin == 0) continue;
      if (axis == 0 || axis == rank - 1) return Decline();
      window.pads[side * spatial_rank + axis - 1] += margin;
    }
  }
  Wires inputs = m.node().inputs;
  inputs[0] = permutation.empty() ? m[x] : Permute(m, m[x], permutation);
  return m.Add<Conv>(inputs, window, conv.groups());
}

Wire OneExpand(Match& m) {
  const Fact& result = m.root()->fact;
  if (!result.is_concrete() || !m[inner]->fact.is_concrete()) return Decline();
  const Shape shape = result.shape();
  return m.Add<Expand>({m[x], m.Constant(Ints(shape.begin(), shape.end()))});
}

// Drops an Expand whose result the other operand of a Binary would bring about anyway.
Wire BroadcastInstead(Match& m) {
  Wires operands = m.node().inputs;
  std::ranges::replace(operands, m[inner], m[x]);
  const Wire result = m.Add(m.node().op, operands);
  return SameShape(result->fact, m.root()->fact) ? result : Decline();
}

Wire WithoutEmptyParts(Match& m) {
  const int64_t axis = m.op<Concat>().axis();
  Wires parts = m.node().inputs;
  std::erase_if(parts,
                [&](Wire part) { return part->fact.has_rank() && part->fact.dim(axis) == 0; });
  if (parts.empty()) return Decline();
  // If all parts turn out empty, the first gives the other sizes.
  if (const Fact& first = m.node().input(0)->fact; parts[0] != m.node().input(0)) {
    const Fact& next = parts[0]->fact;
    if (!next.has_rank()) return Decline();
    Dims sizes = first.dims();
    sizes[ResolveAxis(axis, sizes.size())] = next.dim(axis);
    if (!IsNonNegative(next.dim(axis) - 1) && sizes != next.dims()) return Decline();
  }
  if (parts.size() == 1) return parts[0];
  return parts.size() < m.node().inputs.size() ? m.Add(m.node().op, parts) : Decline();
}

Wire OneConcat(Match& m) {
  // Without a limit, a chain of n would be copied n times over, each time one part longer.
  constexpr size_t kMaxParts = 32;
  const Fact& result = m.root()->fact;
  if (!result.has_rank()) return Decline();
  const auto axis_of = [&](const Concat& op) { return ResolveAxis(op.axis(), result.rank()); };
  Wires parts;
  for (const Wire part : m.node().inputs) {
    const Concat* concat = part->MadeBy<Concat>();
    if (concat != nullptr && HasOneUse(part) && axis_of(*concat) == axis_of(m.op<Concat>())) {
      for (const Wire piece : part->producer->inputs) parts.push_back(piece);
    } else {
      parts.push_back(part);
    }
  }
  const bool grew = parts.size() > m.node().inputs.size();
  return grew && parts.size() <= kMaxParts ? m.Add(m.node().op, parts) : Decline();
}

}  // namespace

Rules MovementRules() {
  const Pattern transpose = MadeBy<Transpose>(x);
  const Pattern slice = MadeBy<Slice>(x);
  const Pattern pad = MadeBy<Pad>(x).As(inner);
  const Pattern expand = MadeBy<Expand>(x).As(inner).Shared();
  return {
      {"needless-transpose", kExact, transpose, NeedlessTranspose},
      {"chained-transposes", kExact, MadeBy<Transpose>(transpose.As(inner).Shared()), OneTranspose},
      {"needless-slice", kExact, slice, NeedlessSlice},
      {"chained-slices", kExact, MadeBy<Slice>(slice.As(inner).Shared()), OneSlice},
      {"needless-pad", kExact, pad, NeedlessPad},
      {"chained-pads", kExact, MadeBy<Pad>(pad), OnePad},
      // A convolution may skip its own padding, or choose another algorithm for it.
      {"pad-into-conv", kRounding,
       MadeBy<Conv>(OneOf({pad, MadeBy<Transpose>(pad).As(transposed)})), PaddedConv},
      {"needless-expand", kExact, expand, IfSameShape},
      {"needless-expand", kExact, MadeBy<Tiling>(x), IfSameShape},
      {"chained-expands", kExact, MadeBy<Expand>(expand), OneExpand},
      {"expand-into-broadcast", kExact,
       OneOf({MadeBy<Binary>(expand), MadeBy<Binary>(Anything(), expand)}), BroadcastInstead},
      {"needless-concat", kExact, MadeBy<Concat>(), WithoutEmptyParts},
      {"chained-concats", kExact, MadeBy<Concat>(), OneConcat},
  };
}

}  // namespace sanderling
