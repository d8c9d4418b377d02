// The operators that move data. Each is only a change of the index.
#include <algorithm>

#include "gpu/kernels/layout.h"
#include "gpu/rows.h"
#include "ops/elementwise/cast.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/pad.h"
#include "ops/movement/pixel_blocks.h"
#include "ops/movement/resident.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"

namespace sanderling::gpu {
namespace {

// With its output, and some to spare for parts, a Concat of so many fits the default bindings.
constexpr size_t kMaxJoined = 6;

Price ByStrides(const Node& /*node*/) { return {.cost = 12}; }
Price ByRuns(const Node& /*node*/) { return {.cost = 4}; }

std::string ReadTranspose(Term& term, int width) {
  const Shape permutation = SpelledOut(term.op<Transpose>().permutation(), term.rank());
  const Extents strides = StridesOf(term[0].sizes());
  Layout layout;
  for (size_t axis = 0; axis < term.rank(); ++axis) {
    layout.Add(term.sizes()[axis], strides[permutation[axis]]);
  }
  return layout.Read(term[0], width);
}

std::string ReadSlice(Term& term, int width) {
  const std::vector<AxisRange> ranges = *Slice::Ranges(term.in());
  const std::vector<AxisRange> at_load =
      Slice::Ranges(term.in_at_load())
          .value_or(std::vector<AxisRange>(term.rank(), {Dim::Unknown(), Dim::Unknown()}));
  Extents strides = StridesOf(term[0].sizes());
  Extent offset = 0;
  for (size_t axis = 0; axis < term.rank(); ++axis) {
    offset = offset + Extent(ranges[axis].start.value(), at_load[axis].start, 0) * strides[axis];
    // A step that leaves one element may be of any size.
    const int64_t step = std::clamp(ranges[axis].step.value(), -kMaxElements, kMaxElements);
    strides[axis] =
        strides[axis] * (at_load[axis].step.is_integer() ? step : Extent::Varying(step));
  }
  return Layout(term.sizes(), strides, offset).Read(term[0], width);
}

std::string ReadSplit(Term& term, int width) {
  const Split& op = term.op<Split>();
  const size_t axis = ResolveAxis(op.axis(), term.rank());
  const Facts parts = op.Infer(term.in());
  const Facts at_load = op.Infer(term.in_at_load());
  Extent start = 0;
  for (size_t part = 0; part < term.step().output; ++part) {
    start = start + Extent(parts[part].dims()[axis].value(), at_load[part].dims()[axis], 0);
  }
  const Extents strides = StridesOf(term[0].sizes());
  return Layout(term.sizes(), strides, start * strides[axis]).Read(term[0], width);
}

std::string ReadTile(Term& term, int width) {
  const Extents strides = StridesOf(term[0].sizes());
  const Tensor* known = term.in_at_load()[1].constant();
  Layout layout;
  for (size_t axis = 0; axis < term.rank(); ++axis) {
    const int64_t repeats = term.in()[1].constant()->IntAt(axis);
    layout.Add(known != nullptr ? repeats : Extent::Varying(repeats), 0);
    layout.Add(term[0].sizes()[axis], strides[axis]);
  }
  return layout.Read(term[0], width);
}

std::string ReadPixelBlocks(Term& term, int width) {
  const PixelBlocks& op = term.op<PixelBlocks>();
  const bool to_space = op.direction() == PixelBlocks::Direction::kDepthToSpace;
  const bool by_place = op.order() == PixelBlocks::Order::kPlaceMajor;
  const Extents& deep = to_space ? term[0].sizes() : term.sizes();
  const Extent side = op.side();
  const Extent channels = (to_space ? term.sizes() : term[0].sizes())[3];
  // The axes are the rows and the columns of blocks, those within a block, and the channels.
  const Extents sizes = {deep[0] * deep[1], deep[2], side, side, channels};
  const Shape shallow_order = {0, 2, 1, 3, 4};
  const Shape deep_order = by_place ? Shape{0, 1, 2, 3, 4} : Shape{0, 1, 4, 2, 3};
  Extents strides(sizes.size());
  Extent stride = 1;
  for (size_t i = sizes.size(); i-- > 0;) {
    const int64_t axis = (to_space ? deep_order : shallow_order)[i];
    strides[axis] = stride;
    stride = stride * sizes[axis];
  }
  Layout layout;
  for (const int64_t axis : to_space ? shallow_order : deep_order) {
    layout.Add(sizes[axis], strides[axis]);
  }
  return layout.Read(term[0], width);
}

std::string ReadConcat(Term& term, int width) {
  const size_t axis = ResolveAxis(term.op<Concat>().axis(), term.rank());
  std::string choices;
  for (size_t i = 0; i < term.operand_count(); ++i) {
    if (!term[i].is_empty() && !Product(term[i].sizes(), axis).is_multiple_of(width)) return "";
  }
  for (size_t i = 0; i < term.operand_count(); ++i) {
    if (term[i].is_empty()) continue;
    choices += term.shader().Fill(
        "\n  if (column < $run) { return $part(row * $run + column); }\n  column -= $run;",
        {{"run", Product(term[i].sizes(), axis)}, {"part", term[i].At(width)}});
  }
  return term.Function(width,
                       "let row = i / $length; var column = i % $length;$choices return $T();",
                       {{"length", Product(term.sizes(), axis)}, {"choices", choices}});
}

Wires ExpandConcat(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  if (node.inputs.size() <= kMaxJoined) return {};
  Wires joined;
  for (std::span<const Wire> rest = node.inputs; !rest.empty();) {
    const std::span<const Wire> some = rest.first(std::min(rest.size(), kMaxJoined));
    joined.push_back(builder.Add(node.op, Wires(some.begin(), some.end())));
    rest = rest.subspan(some.size());
  }
  return {builder.Add(node.op, joined)};
}

// What becomes of the position `p` outside an axis of `n` elements.
const char* Folding(PadMode mode) {
  switch (mode) {
    case PadMode::kEdge:
      return "p = clamp(p, 0, n - 1);";
    case PadMode::kWrap:
      return "p = int_modulo(p, n);";
    case PadMode::kReflect:
      return "p = abs(p) % max(2 * n - 2, 1); p = min(p, 2 * n - 2 - p);";
    default:
      return "if (p < 0 || p >= n) { return fill; }";
  }
}

std::string ReadPad(Term& term, int width) {
  const PadMode mode = term.op<Pad>().mode();
  const size_t rank = term.rank();
  const Dims amounts = *Pad::Amounts(term.in());
  const Dims at_load = Pad::Amounts(term.in_at_load()).value_or(Dims(2 * rank, Dim::Unknown()));
  size_t padded = rank;
  while (padded > 0 && at_load[padded - 1] == 0 && at_load[rank + padded - 1] == 0) --padded;
  const Extent inner = Product(term.sizes(), padded);
  if (!inner.is_multiple_of(width)) return "";

  const Extents strides = StridesOf(term[0].sizes());
  std::string axes;
  for (size_t axis = padded; axis-- > 0;) {
    const int64_t before = std::clamp(amounts[axis].value(), -kMaxElements, kMaxElements);
    const int64_t after = std::clamp(amounts[rank + axis].value(), -kMaxElements, kMaxElements);
    const int64_t cropped = std::max<int64_t>(-before, 0);
    const int64_t kept = term[0].sizes()[axis].value - cropped - std::max<int64_t>(-after, 0);
    Require(kept > 0 || mode == PadMode::kConstant, "nothing is left along axis {} to pad with",
            axis);
    const bool is_plain = at_load[axis] == 0 && at_load[rank + axis] == 0;
    axes += term.shader().Fill(is_plain ? "\n  at += rest % $size * $stride; rest /= $size;" : R"(
  {
    let n = i32($kept);
    var p = i32(rest % $size - $before);
    $folding
    at += (u32(p) + $cropped) * $stride;
    rest /= $size;
  })",
                               {{"size", term.sizes()[axis]},
                                {"stride", strides[axis]},
                                {"kept", Extent::Varying(std::max<int64_t>(kept, 0))},
                                {"before", Extent::Varying(before + cropped)},
                                {"cropped", Extent::Varying(cropped)},
                                {"folding", Folding(mode)}});
  }
  const bool has_fill = mode == PadMode::kConstant && term.has(2);
  const std::string fill =
      has_fill ? Layout().Read(term[2], width) : term.Function(width, "return $T();");
  return term.Function(
      width, "let fill = $fill(0); var at = i % $inner; var rest = i / $inner;$axes return $x(at);",
      {{"fill", fill}, {"inner", inner}, {"axes", axes}, {"x", term[0].At(width)}});
}

Wires ExpandConstantOfShape(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  const Wire value = builder.Constant(node.As<ConstantOfShape>()->value().Reshaped({}));
  return {builder.Add<Expand>({value, node.input(0)})};
}

constexpr Row kRows[] = {
    {.op = &typeid(Resident), .is_heavy = true},
    {.op = &typeid(Transpose), .price = ByStrides, .read = ReadTranspose},
    {.op = &typeid(Slice), .price = ByRuns, .read = ReadSlice},
    {.op = &typeid(Split), .price = ByRuns, .read = ReadSplit},
    {.op = &typeid(Concat), .expand = ExpandConcat, .price = ByRuns, .read = ReadConcat},
    {.op = &typeid(Expand),
     .price = ByRuns,
     .read =
         [](Term& term, int width) {
           return Layout::Broadcast(term[0].sizes(), term.sizes()).Read(term[0], width);
         }},
    {.op = &typeid(ConstantOfShape), .expand = ExpandConstantOfShape},
    {.op = &typeid(Tiling), .price = ByStrides, .read = ReadTile},
    {.op = &typeid(PixelBlocks), .price = ByStrides, .read = ReadPixelBlocks},
    {.op = &typeid(Pad), .price = [](const Node&) { return Price{.cost = 30}; }, .read = ReadPad},
};

}  // namespace

Rows MovementRows() { return kRows; }

}  // namespace sanderling::gpu
