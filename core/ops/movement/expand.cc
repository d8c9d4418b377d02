#include "ops/movement/expand.h"

#include <utility>

#include "ops/movement/copy_kernels.h"
#include "ops/shapes/contents.h"

namespace sanderling {

Expand::Expand() : Op("Expand", {.parameters = InputSet(1)}) {}

Facts Expand::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  const std::optional<Dims> sizes = ListedDims(in[1]);
  if (!sizes || !data.has_rank()) return {Fact::Unranked(data.type())};
  return CarryContents(*this, in, {Fact(data.type(), Broadcast(data.dims(), *sizes))});
}

Kernel Expand::Prepare(const Inputs& in, const Facts& out) const {
  return ReadBox(in[0].type(), out[0].shape(), {BroadcastStrides(in[0].shape(), out[0].rank())});
}

ConstantOfShape::ConstantOfShape(Tensor value)
    : Op("ConstantOfShape", {.parameters = InputSet(0)}), value_(std::move(value)) {
  Require(value_.count() == 1, "the value has {} elements, not 1", value_.count());
}

Facts ConstantOfShape::Infer(const Inputs& in) const {
  const std::optional<Dims> sizes = ListedDims(in[0]);
  return {sizes ? Fact(value_.type(), *sizes) : Fact::Unranked(value_.type())};
}

Kernel ConstantOfShape::Prepare(const Inputs& in, const Facts& out) const {
  return [this](const Call& call) {
    FillElements(value_.data(), value_.byte_size(), call.out(), call.output(0).count());
  };
}

Tiling::Tiling() : Op("Tile", {.parameters = InputSet(1)}) {}

Facts Tiling::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  const std::optional<Dims> repeats = ListedDims(in[1]);
  if (!data.has_rank()) return {data.Like()};
  if (!repeats) return {Fact::OfRank(data.type(), data.rank())};
  Require(repeats->size() == data.rank(), "there are {} repeats for {} axes", repeats->size(),
          data.rank());
  Dims dims = data.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const Dim times = (*repeats)[axis];
    Require(!times.is_integer() || times.value() >= 0, "the repeats {} include a negative one",
            *repeats);
    dims[axis] = dims[axis] * times;
  }
  return CarryContents(*this, in, {Fact(data.type(), std::move(dims))});
}

Kernel Tiling::Prepare(const Inputs& in, const Facts& out) const {
  const Shape shape = in[0].shape();
  const Shape strides = shape.Strides();
  Ints sizes(2 * shape.size());
  Ints from_strides(sizes.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    sizes[2 * axis] = in[1].constant()->IntAt(axis);
    sizes[2 * axis + 1] = shape[axis];
    from_strides[2 * axis + 1] = strides[axis];
  }
  return ReadBox(in[0].type(), sizes, {from_strides});
}

Wire ZerosOfShape(Builder& builder, ElementType type, Wire sizes) {
  return builder.Add<ConstantOfShape>({sizes}, Tensor::Zeros(type, {}));
}

}  // namespace sanderling
