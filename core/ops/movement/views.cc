#include "ops/movement/views.h"

#include <algorithm>
#include <span>
#include <utility>

#include "ops/shapes/contents.h"

namespace sanderling {

namespace {

// The size that makes `others` hold as many elements as `data`. Equal sizes cancel first, so that
// the answer is known even if they are 0 or opaque.
Dim RemainingSize(Dims data, const Dims& others, bool trusts_sizes) {
  Dim divisor = 1;
  for (const Dim size : others) {
    const auto same = std::ranges::find(data, size);
    if (same != data.end()) {
      *same = 1;
    } else {
      divisor = divisor * size;
    }
  }
  Require(divisor != 0, "a size of -1 is undetermined beside a size of 0");
  // A symbolic divisor cancels as if it were never 0.
  return trusts_sizes || divisor.is_integer() ? Product(data) / divisor : Dim::Unknown();
}

// What is known of `data` once `change` axes are added, without knowing where.
Fact WithRankChanged(const Fact& data, int64_t change) {
  const int64_t rank = std::ssize(data.dims()) + change;
  Require(rank >= 0, "{} axes cannot be removed from rank {}", -change, data.rank());
  return Fact::OfRank(data.type(), static_cast<size_t>(rank));
}

}  // namespace

Kernel ViewOp::Prepare(const Inputs& in, const Facts& out) const { return Kernel::View(); }

Reshape::Reshape(bool allow_zero, bool trusts_sizes)
    : ViewOp("Reshape", /*parameters=*/InputSet(1)),
      allow_zero_(allow_zero),
      trusts_sizes_(trusts_sizes) {}

bool Reshape::MayStandForAnother(Dim size, const Fact& data, size_t axis) const {
  if (!IsNonNegative(size)) return true;
  if (allow_zero_ || IsNonNegative(size - 1)) return false;
  return !data.has_rank() || (axis < data.rank() && size != data.dims()[axis]);
}

Facts Reshape::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  const std::optional<Dims> target = ListedDims(in[1]);
  if (!target) return {Fact::Unranked(data.type())};
  CheckRank(target->size());

  Dims dims = *target;
  Dims uncopied_data = data.has_rank() ? data.dims() : Dims{Dim::Unknown()};
  Dims uncopied_target;
  std::optional<size_t> free_axis;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    Dim& size = dims[axis];
    if (size == -1) {
      Require(!free_axis, "the target shape {} has more than one -1", *target);
      free_axis = axis;
    } else if (size != 0 || allow_zero_) {
      Require(!size.is_integer() || size.value() >= 0, "the target shape {} has a negative size",
              *target);
      if (!trusts_sizes_ && !size.is_integer() && MayStandForAnother(size, data, axis)) {
        size = Dim::Unknown();
      }
      uncopied_target.push_back(size);
    } else if (data.has_rank()) {
      Require(axis < data.rank(), "the target shape {} copies an axis that the input lacks",
              *target);
      size = std::exchange(uncopied_data[axis], 1);
    } else {
      size = Dim::Unknown();
    }
  }
  if (free_axis)
    dims[*free_axis] = RemainingSize(std::move(uncopied_data), uncopied_target, trusts_sizes_);

  const Dim count = data.count();
  const Dim new_count = Product(dims);
  Require(!count.is_integer() || !new_count.is_integer() || count == new_count,
          "{} elements do not fit the target shape {}", count, *target);
  return {data.Reshaped(std::move(dims))};
}

Squeeze::Squeeze() : ViewOp("Squeeze", /*parameters=*/InputSet(1)) {}

Facts Squeeze::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  if (!data.has_rank()) return {data.Like()};
  Dims dims;
  if (!in.has(1)) {
    for (const Dim size : data.dims()) {
      if (size == 1) continue;
      if (MayEqual(size, 1)) return {Fact::Unranked(data.type())};
      dims.push_back(size);
    }
    return {data.Reshaped(std::move(dims))};
  }

  const std::optional<Dims> listed = ListedDims(in[1]);
  if (!listed) return {Fact::Unranked(data.type())};
  if (!AllIntegers(*listed)) return {WithRankChanged(data, -std::ssize(*listed))};
  const Ints axes = ResolveAxes(ToInts(*listed), data.rank());
  for (int64_t axis = 0; axis < std::ssize(data.dims()); ++axis) {
    const Dim size = data.dim(axis);
    if (std::ranges::count(axes, axis) == 0) {
      dims.push_back(size);
    } else {
      Require(MayEqual(size, 1), "axis {} has size {}, not 1", axis, size);
    }
  }
  return {data.Reshaped(std::move(dims))};
}

Unsqueeze::Unsqueeze() : ViewOp("Unsqueeze", /*parameters=*/InputSet(1)) {}

Facts Unsqueeze::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  const std::optional<Dims> listed = ListedDims(in[1]);
  if (!data.has_rank() || !listed) return {Fact::Unranked(data.type())};
  const size_t rank = data.rank() + listed->size();
  CheckRank(rank);
  if (!AllIntegers(*listed)) return {WithRankChanged(data, std::ssize(*listed))};

  const Ints axes = ResolveAxes(ToInts(*listed), rank);
  Dims dims(rank, 1);
  for (size_t axis = 0, next = 0; axis < rank; ++axis) {
    if (std::ranges::count(axes, static_cast<int64_t>(axis)) == 0) dims[axis] = data.dims()[next++];
  }
  return {data.Reshaped(std::move(dims))};
}

Flatten::Flatten(int64_t axis) : ViewOp("Flatten"), axis_(axis) {}

Facts Flatten::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  if (!data.has_rank()) return {Fact::OfRank(data.type(), 2)};
  const std::span<const Dim> dims = data.dims();
  const size_t axis = axis_ == std::ssize(dims) ? dims.size() : ResolveAxis(axis_, dims.size());
  return {data.Reshaped({Product(dims.first(axis)), Product(dims.subspan(axis))})};
}

Wire Reshaped(Builder& builder, Wire x, Wire sizes) {
  return builder.Add<Reshape>({x, sizes}, /*allow_zero=*/true);
}

Wire Reshaped(Builder& builder, Wire x, const Ints& sizes) {
  return builder.Add<Reshape>({x, builder.Constant(sizes)});
}

Wire Squeezed(Builder& builder, Wire x, const Ints& axes) {
  return builder.Add<Squeeze>({x, builder.Constant(axes)});
}

Wire Unsqueezed(Builder& builder, Wire x, const Ints& axes) {
  return builder.Add<Unsqueeze>({x, builder.Constant(axes)});
}

}  // namespace sanderling
