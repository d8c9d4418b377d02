#include "tensor/shape.h"

#include <algorithm>

#include "base/error.h"

namespace sanderling {

Shape::Shape(std::initializer_list<int64_t> sizes) : Shape(std::span(sizes.begin(), sizes.end())) {}

Shape::Shape(std::span<const int64_t> sizes) : rank_(sizes.size()) {
  CheckRank(rank_);
  std::copy(sizes.begin(), sizes.end(), sizes_.begin());
}

Shape Shape::Filled(size_t rank, int64_t size) {
  CheckRank(rank);
  Shape shape;
  shape.rank_ = rank;
  shape.sizes_.fill(size);
  return shape;
}

void Shape::push_back(int64_t size) {
  CheckRank(rank_ + 1);
  sizes_[rank_++] = size;
}

size_t Shape::Count(size_t first, size_t last) const {
  // Empty axes are set aside, so that the rest of an empty tensor cannot overflow a stride either.
  int64_t count = 1;
  bool is_empty = false;
  for (size_t axis = first; axis < std::min(last, rank_); ++axis) {
    const int64_t size = sizes_[axis];
    Require(size >= 0, "the shape {} has a negative size", *this);
    is_empty |= size == 0;
    if (size <= kMaxElements) count *= std::max<int64_t>(size, 1);
    if (size > kMaxElements || count > kMaxElements) {
      Fail(ErrorCode::kOutOfMemory, "a tensor of shape {} is too large: the limit is {} elements",
           *this, kMaxElements);
    }
  }
  return is_empty ? 0 : static_cast<size_t>(count);
}

Shape Shape::Strides() const {
  Shape strides = Filled(rank_, 1);
  for (size_t axis = rank_; axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * sizes_[axis - 1];
  return strides;
}

bool operator==(const Shape& a, const Shape& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

void CheckRank(size_t rank) {
  if (rank > kMaxRank) {
    Fail(ErrorCode::kLimitExceeded, "a tensor has {} axes, but the limit is {}", rank, kMaxRank);
  }
}

size_t ResolveAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  Require(axis >= -count && axis < count, "axis {} is out of range for rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

Shape Inverse(const Shape& permutation) {
  Shape inverse = permutation;
  for (int64_t axis = 0; axis < std::ssize(permutation); ++axis) inverse[permutation[axis]] = axis;
  return inverse;
}

}  // namespace sanderling
