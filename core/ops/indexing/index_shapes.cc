#include "ops/indexing/index_shapes.h"

#include <algorithm>

#include "base/error.h"
#include "ops/movement/copy_kernels.h"

namespace sanderling {

Dims Joined(std::initializer_list<std::span<const Dim>> parts) {
  Dims dims;
  for (const std::span<const Dim> part : parts) {
    for (const Dim size : part) dims.push_back(size);
  }
  return dims;
}

void CheckElementIndices(const Fact& data, const Fact& indices, int64_t axis) {
  RequireIndexType(indices);
  if (!data.has_rank() || !indices.has_rank()) return;
  Require(data.rank() == indices.rank(), "the data has rank {} but the indices have rank {}",
          data.rank(), indices.rank());
  const size_t indexed = ResolveAxis(axis, data.rank());
  for (size_t other = 0; other < data.rank(); ++other) {
    const Dim spare = data.dims()[other] - indices.dims()[other];
    Require(other == indexed || !spare.is_integer() || spare.value() >= 0,
            "the indices are larger than the data along axis {}", other);
  }
}

Fact SlicesAtCoordinates(const Fact& data, const Fact& indices, int64_t batch_axes) {
  RequireIndexType(indices);
  if (!data.has_rank() || !indices.has_rank()) return Fact::Unranked(data.type());
  const std::span<const Dim> dims = data.dims();
  Require(
      batch_axes >= 0 && batch_axes < std::ssize(indices.dims()) && batch_axes < std::ssize(dims),
      "the data and the indices must both have more than {} axes", batch_axes);
  Dims rows(indices.dims().begin(), indices.dims().end() - 1);
  for (int64_t axis = 0; axis < batch_axes; ++axis) {
    Require(MayEqual(rows[axis], dims[axis]), "the data and the indices differ in batch axis {}",
            axis);
    rows[axis] = Unify(rows[axis], dims[axis]);
  }
  const Dim depth = indices.dim(-1);
  if (!depth.is_integer()) return Fact::Unranked(data.type());
  Require(depth.value() <= std::ssize(dims) - batch_axes,
          "an index has {} coordinates, but the data has {} axes to index", depth,
          std::ssize(dims) - batch_axes);
  return {data.type(), Joined({rows, dims.subspan(batch_axes + depth.value())})};
}

bool MayHaveOneShape(const Fact& a, const Fact& b) {
  return !a.has_rank() || !b.has_rank() || std::ranges::equal(a.dims(), b.dims(), MayEqual);
}

}  // namespace sanderling
