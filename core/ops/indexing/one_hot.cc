#include "ops/indexing/one_hot.h"

#include <span>

#include "kernels/movement/strided_copy.h"
#include "kernels/reduction/axis_view.h"
#include "ops/indexing/index_shapes.h"
#include "ops/shapes/contents.h"

namespace sanderling {

OneHot::OneHot(int64_t axis, bool counts_from_back)
    : Op("OneHot", {.parameters = InputSet(1)}), axis_(axis), counts_from_back_(counts_from_back) {}

Facts OneHot::Infer(const Inputs& in) const {
  const ElementType type = in[2].type();
  Require(MayEqual(in[1].count(), 1), "the depth must be one number");
  Require(MayEqual(in[2].count(), 2), "there must be two values, for off and on");
  if (!in[0].has_rank()) return {Fact::Unranked(type)};
  const std::span<const Dim> dims = in[0].dims();
  const size_t axis = ResolveAxis(axis_, dims.size() + 1);
  return {Fact(type, Joined({dims.first(axis), Dims{OnlyElement(in[1])}, dims.subspan(axis)}))};
}

Kernel OneHot::Prepare(const Inputs& in, const Facts& out) const {
  const size_t axis = ResolveAxis(axis_, out[0].rank());
  return [this, view = AxisView::Of(out[0].shape(), axis, axis + 1)](const Call& call) {
    const size_t width = ByteWidth(call.input(2).type());
    const auto depth = static_cast<int64_t>(view.extent);
    FillElements(call.in(2), width, call.out(), call.output(0).count());
    for (size_t line = 0; line < view.lines(); ++line) {
      int64_t index = call.input(0).IntAt(line);
      if (index < 0 && counts_from_back_) index += depth;
      if (index < 0 || index >= depth) continue;
      const size_t element = view.Start(line) + static_cast<size_t>(index) * view.inner;
      CopyBytes(call.in(2) + width, call.out() + element * width, width);
    }
  };
}

}  // namespace sanderling
