// Reductions, softmax and norms.
#include <algorithm>

#include "gpu/kernels/functions.h"
#include "gpu/kernels/lines.h"
#include "gpu/rows.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/views.h"
#include "ops/reduction/normalization.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/selection.h"
#include "ops/reduction/softmax.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling::gpu {
namespace {

using enum ReduceKind;

constexpr Fold kExponentials{"vec2f", "-infinity(), -1", "vec2(x, 0)", "add_exponentials(a, b)"};

// A bit for each axis in [first, end).
uint32_t AxisBits(size_t first, size_t end) { return (1u << end) - (1u << first); }

Ints AxesFrom(int64_t first, int64_t end) {
  Ints axes;
  for (int64_t axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

const char* RefuseLongs(const Node& node) {
  return ByteWidth(node.input(0)->fact.type()) > 4 ? "it reduces 64-bit integers" : nullptr;
}

// The reduction of each of `parts` parts of every line, along a new first axis. A mean's parts are
// divided by the whole length, and a root or a logarithm of a sum is not taken.
class PartialReduce final : public ShaderOnlyOp {
 public:
  PartialReduce(OpPtr whole, int64_t parts)
      : ShaderOnlyOp(whole->name(), InputSet(1)), whole_(std::move(whole)), parts_(parts) {}

  const Reduce& whole() const { return static_cast<const Reduce&>(*whole_); }
  int64_t parts() const { return parts_; }

  Facts Infer(const Inputs& in) const override {
    Dims sizes = whole_->Infer(in)[0].dims();
    sizes.insert(sizes.begin(), parts_);
    return {Fact(in[0].type(), std::move(sizes))};
  }

 private:
  OpPtr whole_;
  int64_t parts_;
};

std::string Bound(ElementType type, bool is_upper) {
  if (IsFloat(type)) return is_upper ? "infinity()" : "-infinity()";
  const int64_t span = type == ElementType::kBool ? 2 : int64_t{1} << BitWidth(type);
  return Format("{}", (IsSignedInteger(type) ? -span / 2 : 0) + (is_upper ? span - 1 : 0));
}

void DriveReduction(Term& term, const Reduce& op, int64_t parts) {
  uint32_t axes = 0;
  const Ints listed = *op.Axes(term.in());
  for (const int64_t axis : listed) axes |= 1u << axis;
  Lines lines(term, axes, parts);
  const ReduceKind kind = op.kind();
  const ElementType type = term.type();
  const std::string bound = Bound(type, kind == kMin);
  Fold fold{WgslType(type), "0", "x", "a + b"};
  if (kind == kMax || kind == kMin) {
    fold.identity = bound;
    fold.combine = Formula(kind == kMax ? BinaryKind::kMax : BinaryKind::kMin, type);
  }
  if (kind == kProduct) fold = {fold.state, "1", "x", "a * b"};
  if (kind == kL1) fold.lift = "abs(x)";
  if (kind == kSumSquare || kind == kL2) fold.lift = "x * x";
  if (kind == kLogSumExp) fold = kExponentials;
  const char* value = kind == kMean                   ? "a / $T($length)"
                      : kind == kLogSumExp            ? "a.x + log1p(a.y)"
                      : kind == kL2 && parts == 1     ? "sqrt(a)"
                      : kind == kLogSum && parts == 1 ? "logarithm(a)"
                                                      : "a";
  lines.StoreForLine(
      Format("let a = {};", lines.Folded(fold)),
      term.shader().Fill(value, {{"T", WgslType(type)}, {"length", lines.length()}}));
}

// A few long lines would leave most of a GPU idle, so they are reduced in two steps.
Wires ExpandReduce(Builder& builder, const Node& node, const Estimates& estimates) {
  constexpr double kFewLines = 1024;
  constexpr double kMaxParts = 128;
  const Reduce& op = *node.As<Reduce>();
  const std::vector<const Fact*> facts = node.InputFacts();
  const std::optional<Ints> axes = op.Axes(Inputs(facts));
  const Fact& x = *facts[0];
  const double lines = estimates.CountOf(node.output());
  if (!axes || axes->empty() || !IsFloat(x.type()) || lines > kFewLines || lines == 0) return {};
  // That is 16 elements for each lane that Lines will choose, or 8.
  const double part_length = axes->back() + 1 == std::ssize(x.dims()) ? 4096 : 256;
  const double parts = std::min(estimates.CountOf(node.input(0)) / lines / part_length, kMaxParts);
  if (parts < 4 || node.output()->fact.rank() == kMaxRank) return {};

  const ReduceKind kind = op.kind();
  const bool is_same =
      kind == kMax || kind == kMin || kind == kProduct || kind == kLogSumExp || kind == kLogSum;
  const Wire partial =
      builder.Add<PartialReduce>(node.inputs, node.op, static_cast<int64_t>(parts));
  const Wire y = ReduceAlong(builder, is_same ? kind : kSum, partial, {0}, /*keep_dims=*/false);
  return {kind == kL2 ? Apply(builder, {UnaryKind::kSqrt}, y) : y};
}

// The name of a function from an element to a key that is higher the better it is, with NaN on top.
std::string SortingKey(Term& elements, bool largest) {
  std::string name = elements.shader().NewName("key");
  elements.shader().Add(R"(fn $name(x: $T) -> u32 {
  var bits = bitcast<u32>(x);
  if ($is_float && bits >= 0x80000000) { bits = 0x80000000 - bits; }
  return select(bits ^ select(0x7fffffffu, 0x80000000u, $largest), ~0u, $is_nan);
})",
                        {{"name", name},
                         {"T", WgslType(elements.type())},
                         {"is_float", IsFloat(elements.type())},
                         {"largest", largest},
                         {"is_nan", IsFloat(elements.type()) ? "is_nan(x)" : "false"}});
  return name;
}

// For a router's few experts: each result passes over its line once for each rank up to its own.
std::string ReadTopK(Term& term, int width) {
  if (width > 1) return "";
  const auto& op = term.op<TopK>();
  const size_t axis = ResolveAxis(op.axis(), term.rank());
  return term.Function(
      1, R"(
  let start = i / $inner / $count * $length * $inner + i % $inner;
  var bound = vec2u(~0u);
  for (var rank = 0u; rank <= i / $inner % $count; rank++) {
    var best = vec2u();
    for (var n = 0u; n < $length; n++) {
      let it = vec2($key($x(start + n * $inner)), ~n - 1);
      let is_left = it.x < bound.x || (it.x == bound.x && it.y < bound.y);
      if (is_left && (it.x > best.x || (it.x == best.x && it.y > best.y))) { best = it; }
    }
    bound = best;
  }
  let place = ~bound.y - 1;
  return $result;
)",
      {{"inner", Product(term.sizes(), axis + 1)},
       {"count", term.sizes()[axis]},
       {"length", term[0].sizes()[axis]},
       {"key", SortingKey(term[0], op.largest())},
       {"x", term[0].At(1)},
       {"result", term.step().output == 1
                      ? "vec2(place, 0)"
                      : term.shader().Fill(
                            "$x(start + place * $inner)",
                            {{"x", term[0].At(1)}, {"inner", Product(term.sizes(), axis + 1)}})}});
}

const char* RefuseTopK(const Node& node) {
  constexpr int64_t kMaxComparisons = 8192;
  const int64_t axis = node.As<TopK>()->axis();
  const Dim work = node.input(0)->fact.dim(axis) * node.output()->fact.dim(axis);
  // NaN is the largest of all.
  const bool is_small =
      node.As<TopK>()->largest() && work.is_integer() && work.value() <= kMaxComparisons;
  return is_small ? RefuseLongs(node) : "the GPU picks only the few largest of a short axis";
}

// A state is a sorting key, and then its place.
void DriveArgExtreme(Term& term) {
  const auto& op = term.op<ArgExtreme>();
  const std::string key = SortingKey(term[0], op.extreme().largest);
  Lines lines(term, 1u << ResolveAxis(op.axis(), term[0].rank()));
  const bool last = op.extreme().last;
  const std::string lift = Format(last ? "vec2({}(x), at)" : "vec2({}(x), ~at)", key);
  const Fold fold{"vec2u", "0", lift, "select(a, b, b.x > a.x || (b.x == a.x && b.y > a.y))"};
  lines.StoreForLine(Format("let a = {};", lines.Folded(fold)),
                     last ? "vec2(a.y, 0)" : "vec2(~a.y, 0)");
}

void DriveSoftmax(Term& term) {
  const auto& op = term.op<Softmax>();
  const size_t axis = ResolveAxis(op.axis(), term.rank());
  Lines lines(term, AxisBits(axis, op.flattens() ? term.rank() : axis + 1));
  lines.StoreForElements(
      Format("let a = {};", lines.Folded(kExponentials)),
      op.kind() == SoftmaxKind::kSoftmax ? "exp(x - a.x) / (1 + a.y)" : "x - a.x - log1p(a.y)");
}

// The variance is of the centred elements, so a large mean costs it no digits.
void DriveLayerNorm(Term& term) {
  const LayerNormOptions& options = term.op<LayerNorm>().options();
  Lines lines(term, AxisBits(ResolveAxis(options.axis, term.rank()), term.rank()));
  const std::string sum = options.centered ? lines.Folded({"f32", "0", "x", "a + b"}) : "0";
  const std::string squares =
      lines.Folded({"f32", "0", "(x - known) * (x - known)", "a + b"}, "mean");
  lines.StoreForElements(term.shader().Fill(R"(let mean = $sum / f32($length);
  let scale = inverseSqrt($squares / f32($length) + $epsilon);)",
                                            {{"sum", sum},
                                             {"squares", squares},
                                             {"length", lines.length()},
                                             {"epsilon", options.epsilon}}),
                         "(x - mean) * scale");
}

// The mean of `x` over `axes`, `x` without it, and the reciprocal of the standard deviation.
Wires Statistics(Builder& builder, Wire x, const Ints& axes, float epsilon, bool is_centered) {
  const Wire mean = is_centered ? ReduceAlong(builder, kMean, x, axes) : nullptr;
  const Wire centered = is_centered ? Apply(builder, BinaryKind::kSub, x, mean) : x;
  const Wire variance =
      ReduceAlong(builder, kMean, Apply(builder, {UnaryKind::kSquare}, centered), axes);
  const Wire shifted = Apply(builder, {UnaryKind::kAffine, 1, epsilon}, variance);
  return {is_centered ? mean : Apply(builder, {UnaryKind::kClamp, 0, 0}, variance), centered,
          Apply(builder, {UnaryKind::kRsqrt}, shifted)};
}

Wires ExpandLayerNorm(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  LayerNormOptions options = node.As<LayerNorm>()->options();
  const bool has_statistics = std::exchange(options.statistics, false);
  const Wire x = node.input(0);
  if (!has_statistics && node.input(1) == nullptr && node.input(2) == nullptr) return {};
  Wire y = builder.Add<LayerNorm>({x}, options);
  if (node.input(1) != nullptr) y = Apply(builder, BinaryKind::kMul, y, node.input(1));
  if (node.input(2) != nullptr) y = Apply(builder, BinaryKind::kAdd, y, node.input(2));
  if (!has_statistics) return {y};
  const int64_t rank = std::ssize(x->fact.dims());
  const Ints axes = AxesFrom(static_cast<int64_t>(ResolveAxis(options.axis, rank)), rank);
  const Wires statistics = Statistics(builder, x, axes, options.epsilon, options.centered);
  return {y, statistics[0], statistics[2]};
}

int64_t ChannelAxis(const Node& node) {
  return node.As<GroupNorm>()->options().channels_last ? std::ssize(node.input(0)->fact.dims()) - 1
                                                       : 1;
}

// A group is too large a line for one workgroup, so its statistics are reductions of their own.
Wires ExpandGroupNorm(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  const GroupNormOptions& options = node.As<GroupNorm>()->options();
  const Wire x = node.input(0);
  const int64_t axis = ChannelAxis(node);
  const int64_t channels = x->fact.dim(axis).value();
  const int64_t groups = options.groups == 0 ? channels : options.groups;
  const Wire sizes = Concatenated(
      builder, {SizesOf(builder, x, 0, axis), builder.Constant(Ints{groups, channels / groups}),
                SizesOf(builder, x, axis + 1)});
  const Wire grouped = Reshaped(builder, x, sizes);
  Ints axes = AxesFrom(1, std::ssize(grouped->fact.dims()));
  std::erase(axes, axis);
  const Wires statistics =
      Statistics(builder, grouped, axes, options.epsilon, /*is_centered=*/true);

  Ints per_channel(x->fact.rank() + 1 - axis, 1);
  per_channel[0] = groups;
  per_channel[1] = options.scale_per_group ? 1 : channels / groups;
  Wire y = Apply(builder, BinaryKind::kMul, statistics[1], statistics[2]);
  y = Apply(builder, BinaryKind::kMul, y, Reshaped(builder, node.input(1), per_channel));
  y = Apply(builder, BinaryKind::kAdd, y, Reshaped(builder, node.input(2), per_channel));
  return {Reshaped(builder, y, SizesOf(builder, x))};
}

constexpr Row kRows[] = {
    {.op = &typeid(Reduce),
     .refuse = RefuseLongs,
     .expand = ExpandReduce,
     .drive = [](Term& term) { DriveReduction(term, term.op<Reduce>(), 1); }},
    {.op = &typeid(PartialReduce),
     .drive =
         [](Term& term) {
           DriveReduction(term, term.op<PartialReduce>().whole(), term.op<PartialReduce>().parts());
         }},
    {.op = &typeid(ArgExtreme), .refuse = RefuseLongs, .drive = DriveArgExtreme},
    {.op = &typeid(TopK),
     .refuse = RefuseTopK,
     .price = [](const Node&) { return Price{.cost = 1e6, .taps = 64}; },
     .read = ReadTopK},
    {.op = &typeid(Softmax),
     .refuse =
         [](const Node& node) {
           return node.As<Softmax>()->kind() == SoftmaxKind::kHardmax ? "it has no GPU kernel"
                                                                      : nullptr;
         },
     .price = [](const Node&) { return Price{.taps = 2}; },
     .drive = DriveSoftmax},
    {.op = &typeid(LayerNorm),
     .expand = ExpandLayerNorm,
     .price = [](const Node&) { return Price{.taps = 3}; },
     .drive = DriveLayerNorm},
    {.op = &typeid(GroupNorm),
     .refuse =
         [](const Node& node) {
           const Dim channels = node.input(0)->fact.dim(ChannelAxis(node));
           return channels.is_integer() && channels != 0 ? nullptr
                                                         : "its channels are known only in a run";
         },
     .expand = ExpandGroupNorm},
};

}  // namespace

Rows ReductionRows() { return kRows; }

}  // namespace sanderling::gpu
