#include "ops/reduction/reduce.h"

#include <algorithm>
#include <vector>

#include "base/checked.h"
#include "kernels/reduction/reduce.h"
#include "kernels/reduction/softmax.h"
#include "ops/float_operands.h"
#include "ops/movement/transpose.h"

namespace sanderling {
namespace {

struct Recipe {
  const char* name;
  Fold fold;
};

Recipe RecipeOf(ReduceKind kind) {
  // clang-format off
  switch (kind) {
    case ReduceKind::kSum: return {"ReduceSum", Fold::kSum};
    case ReduceKind::kMean: return {"ReduceMean", Fold::kSum};
    case ReduceKind::kMax: return {"ReduceMax", Fold::kMax};
    case ReduceKind::kMin: return {"ReduceMin", Fold::kMin};
    case ReduceKind::kProduct: return {"ReduceProd", Fold::kProduct};
    case ReduceKind::kL1: return {"ReduceL1", Fold::kSumOfMagnitudes};
    case ReduceKind::kSumSquare: return {"ReduceSumSquare", Fold::kSumOfSquares};
    case ReduceKind::kL2: return {"ReduceL2", Fold::kSumOfSquares};
    case ReduceKind::kLogSum: return {"ReduceLogSum", Fold::kSum};
    case ReduceKind::kLogSumExp: return {"ReduceLogSumExp", Fold::kSum};
  }
  // clang-format on
  __builtin_unreachable();
}

bool Contains(uint32_t set, size_t axis) { return ((set >> axis) & 1) != 0; }

template <class T>
void FoldLogSumExp(const AxisView& view, const void* in, void* out) {
  NormalizeExponentials(ExpNormalization::kLogSumExp, view, static_cast<const T*>(in),
                        static_cast<T*>(out));
}

FoldKernel KernelOfPass(ReduceKind kind, ElementType type, bool is_first) {
  if (kind == ReduceKind::kLogSumExp) {
    return type == ElementType::kFloat32 ? FoldLogSumExp<float> : FoldLogSumExp<double>;
  }
  const Fold fold = RecipeOf(kind).fold;
  const bool maps = fold == Fold::kSumOfMagnitudes || fold == Fold::kSumOfSquares;
  return SelectFold(maps && !is_first ? Fold::kSum : fold, type);
}

// One pass for each run of neighbouring reduced axes, the innermost first.
std::vector<AxisView> Passes(Shape shape, uint32_t axes, size_t results) {
  if (shape.Count() == 0) return {{results, 0, 1}};
  std::vector<AxisView> passes;
  for (size_t last = shape.size(); last > 0;) {
    size_t first = last;
    while (first > 0 && (Contains(axes, first - 1) || shape[first - 1] == 1)) --first;
    const AxisView view = AxisView::Of(shape, first, last);
    if (view.extent > 1) passes.push_back(view);
    std::fill(shape.begin() + first, shape.begin() + last, 1);
    last = first > 0 ? first - 1 : 0;
  }
  if (passes.empty()) passes.push_back({1, 1, results});
  return passes;
}

// Exporters take the product of a shape to count elements.
std::optional<Dim> FoldContents(ReduceKind kind, const Fact& x) {
  const std::optional<Dims> contents = x.contents();
  if (!contents || x.constant() != nullptr || kind != ReduceKind::kProduct) return std::nullopt;
  return Product(*contents);
}

}  // namespace

Reduce::Reduce(ReduceKind kind, bool keep_dims, DefaultAxes default_axes)
    : Op(RecipeOf(kind).name,
         {.parameters = InputSet(1), .aligned = InputSet(0), .sums = true, .reduces = true}),
      kind_(kind),
      keep_dims_(keep_dims),
      default_axes_(default_axes) {}

std::optional<uint32_t> Reduce::AxisSet(const Inputs& in) const {
  if (!in[0].has_rank()) return std::nullopt;
  const size_t rank = in[0].rank();
  if (!in.has(1) || in[1].count() == 0) {
    const uint32_t all = (uint32_t{1} << rank) - 1;
    if (default_axes_ == DefaultAxes::kAll) return all;
    if (default_axes_ == DefaultAxes::kNone) return 0;
    Require(rank >= 2, "the input needs a batch axis and a channel axis");
    return all & ~uint32_t{3};
  }
  if (in[1].constant() == nullptr) return std::nullopt;
  uint32_t set = 0;
  for (const int64_t axis : in[1].constant()->ToInts()) set |= 1U << ResolveAxis(axis, rank);
  return set;
}

std::optional<Ints> Reduce::Axes(const Inputs& in) const {
  const std::optional<uint32_t> set = AxisSet(in);
  if (!set) return std::nullopt;
  Ints axes;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (Contains(*set, axis)) axes.push_back(static_cast<int64_t>(axis));
  }
  return axes;
}

Facts Reduce::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  const ElementType type = x.type();
  if (TakesFloatsOnly(kind_)) RequireWideFloat(x);
  Require(KernelOfPass(kind_, type, true) != nullptr, "it does not take {}", type);

  const std::optional<uint32_t> axes = AxisSet(in);
  if (!axes) {
    if (x.has_rank() && keep_dims_) return {Fact::OfRank(type, x.rank())};
    if (x.has_rank() && x.rank() > 0 && in[1].count() == 1) {
      return {Fact::OfRank(type, x.rank() - 1)};
    }
    const bool is_scalar = !in.has(1) && !keep_dims_ && default_axes_ == DefaultAxes::kAll;
    return {is_scalar ? Fact(type, {}) : Fact::Unranked(type)};
  }
  Dims dims;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (!Contains(*axes, axis)) {
      dims.push_back(x.dims()[axis]);
    } else if (keep_dims_) {
      dims.emplace_back(1);
    }
  }
  const Fact y(type, std::move(dims));
  if (y.is_concrete() && y.count() == 1) {
    if (const std::optional<Dim> value = FoldContents(kind_, x)) {
      return {Fact::WithContents(type, y.shape(), {*value})};
    }
  }
  return {y};
}

Kernel Reduce::Prepare(const Inputs& in, const Facts& out) const {
  const ElementType type = in[0].type();
  const size_t width = ByteWidth(type);
  const size_t results = out[0].shape().Count();
  const size_t terms = in[0].shape().Count() / results;
  const std::vector<AxisView> passes = Passes(in[0].shape(), *AxisSet(in), results);
  size_t partial_results = 0;
  for (size_t pass = 0; pass + 1 < passes.size(); ++pass) partial_results += passes[pass].lines();

  return Kernel([=, kind = kind_, first = KernelOfPass(kind_, type, true),
                 later = KernelOfPass(kind_, type, false)](const Call& call) {
           const std::byte* from = call.in(0);
           std::byte* free = call.scratch();
           for (const AxisView& pass : passes) {
             std::byte* to = &pass == &passes.back() ? call.out() : free;
             (&pass == passes.data() ? first : later)(pass, from, to);
             from = to;
             if (to == free) free += pass.lines() * width;
           }
           if (kind == ReduceKind::kMean) DivideSums(type, call.out(), results, terms);
           if (kind == ReduceKind::kL2) RootOfSums(type, call.out(), results);
           if (kind == ReduceKind::kLogSum) LogOfSums(type, call.out(), results);
         })
      .WithScratch(CheckedBytes({partial_results, width}));
}

Cost Reduce::Count(const Inputs& in, const Facts& out) const {
  return {in[0].count(), kind_ == ReduceKind::kMean ? out[0].count() : 0};
}

std::optional<Commuted> Reduce::Commute(const Inputs& in, const Shape& permutation) const {
  const std::optional<Ints> axes = Axes(in);
  if (!axes || axes->empty()) return std::nullopt;
  return Commuted{.op = MakeOp<Reduce>(kind_, /*keep_dims=*/true, DefaultAxes::kNone),
                  .axes_input = 1,
                  .axes = AxesBefore(permutation, *axes),
                  .squeezed = keep_dims_ ? Ints() : *axes};
}

Wire ReduceAlong(Builder& builder, ReduceKind kind, Wire x, const Ints& axes, bool keep_dims) {
  return builder.Add<Reduce>({x, builder.Constant(axes)}, kind, keep_dims, DefaultAxes::kNone);
}

}  // namespace sanderling
