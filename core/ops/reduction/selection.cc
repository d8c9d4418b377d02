#include "ops/reduction/selection.h"

#include <optional>
#include <utility>

namespace sanderling {
namespace {

void RequireRankable(ElementType type) { Require(IsRankable(type), "it does not take {}", type); }

AxisView ViewAlong(const Fact& x, int64_t axis) {
  const size_t first = ResolveAxis(axis, x.rank());
  return AxisView::Of(x.shape(), first, first + 1);
}

}  // namespace

ArgExtreme::ArgExtreme(Extreme extreme, int64_t axis, bool keep_dims)
    : Op(extreme.largest ? "ArgMax" : "ArgMin"),
      extreme_(extreme),
      axis_(axis),
      keep_dims_(keep_dims) {}

Facts ArgExtreme::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  RequireRankable(x.type());
  if (!x.has_rank()) return {x.Like(ElementType::kInt64)};
  const size_t axis = ResolveAxis(axis_, x.rank());
  Dims dims = x.dims();
  const Dim extent = std::exchange(dims[axis], 1);
  Require(extent != 0 || MayEqual(Product(dims), 0), "axis {} has no element to choose", axis_);
  if (!keep_dims_) dims.erase(dims.begin() + axis);
  return {Fact(ElementType::kInt64, std::move(dims))};
}

Kernel ArgExtreme::Prepare(const Inputs& in, const Facts& out) const {
  return [extreme = extreme_, view = ViewAlong(in[0], axis_)](const Call& call) {
    FindExtremes(extreme, call.input(0).type(), view, call.in(0), call.out<int64_t>());
  };
}

TopK::TopK(int64_t axis, bool largest)
    : Op("TopK", {.parameters = InputSet(1)}), axis_(axis), largest_(largest) {}

Facts TopK::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  RequireRankable(x.type());
  Require(MayEqual(in[1].count(), 1), "k must be one number");
  Fact values = x.Like();
  if (x.has_rank()) {
    const std::optional<Dims> contents = in[1].contents();
    const Dim count = contents ? contents->front() : Dim::Unknown();
    Dims dims = x.dims();
    const Dim extent = std::exchange(dims[ResolveAxis(axis_, x.rank())], count);
    if (count.is_integer()) {
      Require(count.value() >= 0 && (!extent.is_integer() || count.value() <= extent.value()),
              "k is {}, but axis {} has {} elements", count, axis_, extent);
    }
    values = Fact(x.type(), std::move(dims));
  }
  return {values, values.Like(ElementType::kInt64)};
}

Kernel TopK::Prepare(const Inputs& in, const Facts& out) const {
  const TopSelection selection{in[0].type(), ViewAlong(in[0], axis_),
                               ViewAlong(out[0], axis_).extent, largest_};
  return Kernel([selection](const Call& call) {
           SelectTop(selection, call.in(0), call.out(0), call.out<int64_t>(1), call.scratch());
         })
      .WithScratch(TopScratchBytes(selection));
}

TopElements::TopElements(const TopSelection& selection, const void* elements)
    : values(selection.type, {static_cast<int64_t>(selection.view.lines() * selection.count)}),
      positions(ElementType::kInt64, values.shape()) {
  const Buffer scratch(TopScratchBytes(selection));
  SelectTop(selection, static_cast<const std::byte*>(elements), values.data(),
            positions.data<int64_t>(), scratch.data());
}

}  // namespace sanderling
