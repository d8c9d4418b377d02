#include "ops/indexing/gather.h"

#include <span>
#include <utility>

#include "ops/indexing/index_shapes.h"
#include "ops/movement/copy_kernels.h"
#include "ops/shapes/contents.h"

namespace sanderling {

Gather::Gather(int64_t axis) : Op("Gather", {.selects = InputSet(0)}), axis_(axis) {}

Facts Gather::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  RequireIndexType(in[1]);
  if (!in.all_ranked()) return {Fact::Unranked(data.type())};
  const size_t axis = ResolveAxis(axis_, data.rank());
  const std::span<const Dim> dims = data.dims();
  const Fact result(data.type(), Joined({dims.first(axis), in[1].dims(), dims.subspan(axis + 1)}));
  return CarryContents(*this, in, {result});
}

Kernel Gather::Prepare(const Inputs& in, const Facts& out) const {
  const size_t axis = ResolveAxis(axis_, in[0].rank());
  const RunLayout layout = RunsAlong(in[0], axis);
  const size_t count = in[1].shape().Count();
  if (count == 1 && in[1].constant() != nullptr) {
    const int64_t run = in[0].shape().Strides()[axis];
    const auto entries = static_cast<int64_t>(layout.entries);
    const Position entry = ResolveIndex(in[1].constant()->IntAt(0), entries);
    return ReadBox(in[0].type(), Shape{static_cast<int64_t>(layout.blocks), run},
                   {Shape{entries * run, 1}, entry * run});
  }
  return WithPositions(
      [layout, count](const Call& call) {
        auto* positions = call.scratch<Position>();
        ResolveIndices(call.input(1), static_cast<int64_t>(layout.entries), positions);
        GatherRuns(call.in(0), layout, {positions, count}, call.out());
      },
      count);
}

GatherElements::GatherElements(int64_t axis)
    : Op("GatherElements", {.selects = InputSet(0)}), axis_(axis) {}

Facts GatherElements::Infer(const Inputs& in) const {
  CheckElementIndices(in[0], in[1], axis_);
  return {in[1].Like(in[0].type())};
}

Kernel GatherElements::Prepare(const Inputs& in, const Facts& out) const {
  const size_t axis = ResolveAxis(axis_, in[0].rank());
  const size_t count = in[1].shape().Count();
  return WithPositions(
      [axis, count](const Call& call) {
        const Tensor& data = call.input(0);
        auto* positions = call.scratch<Position>();
        ResolveElementIndices(call.input(1), data.shape(), axis, positions);
        GatherRuns(data.data(), {.run_bytes = ByteWidth(data.type())}, {positions, count},
                   call.out());
      },
      count);
}

GatherNd::GatherNd(int64_t batch_axes)
    : Op("GatherND", {.selects = InputSet(0)}), batch_axes_(batch_axes) {}

Facts GatherNd::Infer(const Inputs& in) const {
  return {SlicesAtCoordinates(in[0], in[1], batch_axes_)};
}

Kernel GatherNd::Prepare(const Inputs& in, const Facts& out) const {
  const Shape indices = in[1].shape();
  const size_t count = indices.Count(0, indices.size() - 1);
  const size_t run_bytes =
      in[0].shape().Count(batch_axes_ + indices.back()) * ByteWidth(in[0].type());
  return WithPositions(
      [this, count, run_bytes](const Call& call) {
        auto* positions = call.scratch<Position>();
        ResolveCoordinates(call.input(1), call.input(0).shape(), batch_axes_, positions);
        GatherRuns(call.in(0), {.run_bytes = run_bytes}, {positions, count}, call.out());
      },
      count);
}

Wire Selected(Builder& builder, Wire x, int64_t axis, int64_t index) {
  return builder.Add<Gather>({x, builder.Constant(Tensor::Scalar(index))}, axis);
}

}  // namespace sanderling
