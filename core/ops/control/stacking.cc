#include "ops/control/stacking.h"

#include <cstring>

#include "base/error.h"

namespace sanderling {

Tensor SliceAt(const Tensor& tensor, int64_t axis, size_t index) {
  const size_t resolved = ResolveAxis(axis, tensor.rank());
  if (resolved == 0) return tensor.Row(index);
  const Shape& shape = tensor.shape();
  Tensor slice(tensor.type(), SliceOf(Fact::Of(tensor), axis).shape());
  const size_t bytes = shape.Count(resolved + 1) * ByteWidth(tensor.type());
  for (size_t i = 0; i < shape.Count(0, resolved) && bytes > 0; ++i) {
    std::memcpy(slice.data() + i * bytes, tensor.data() + (i * shape[resolved] + index) * bytes,
                bytes);
  }
  slice.AdoptStrings();
  return slice;
}

Fact SliceOf(const Fact& fact, int64_t axis) {
  if (!fact.has_rank()) return fact.Like();
  Dims dims = fact.dims();
  dims.erase(dims.begin() + ResolveAxis(axis, dims.size()));
  return {fact.type(), std::move(dims)};
}

Fact StackOf(const Fact& slice, int64_t axis, Dim count) {
  Require(slice.is_tensor(), "only tensors can be stacked, not {}", slice);
  if (!slice.has_rank()) return Fact::Unranked(slice.type());
  Dims dims = slice.dims();
  dims.insert(dims.begin() + ResolveAxis(axis, dims.size() + 1), count);
  return {slice.type(), std::move(dims)};
}

Tensor Stack(std::span<const Value> slices, int64_t axis, const Fact& slice) {
  if (slices.empty()) {
    const Fact empty = StackOf(slice, axis, 0);
    if (!empty.has_rank()) return {slice.type(), {0}};
    Shape shape;
    for (const Dim dim : empty.dims()) shape.push_back(dim.is_integer() ? dim.value() : 0);
    return {slice.type(), shape};
  }
  const Fact first = Fact::Of(slices[0]);
  Tensor stack(first.type(), StackOf(first, axis, std::ssize(slices)).shape());
  const size_t resolved = ResolveAxis(axis, stack.rank());
  const size_t bytes = stack.shape().Count(resolved + 1) * ByteWidth(stack.type());
  for (size_t index = 0; index < slices.size(); ++index) {
    const Tensor& tensor = slices[index].tensor();
    Require(slices[index].is_tensor() && tensor.shape() == slices[0].tensor().shape(),
            "iteration {} gives {} to be stacked, but the first gave {}", index,
            Fact::Of(slices[index]), first);
    for (size_t i = 0; i < stack.shape().Count(0, resolved) && bytes > 0; ++i) {
      std::memcpy(stack.data() + (i * slices.size() + index) * bytes, tensor.data() + i * bytes,
                  bytes);
    }
  }
  stack.AdoptStrings();
  return stack;
}

}  // namespace sanderling
