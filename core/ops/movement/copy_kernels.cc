#include "ops/movement/copy_kernels.h"

#include <array>
#include <utility>

#include "base/checked.h"

namespace sanderling {

Kernel CopyKernel(const StridedCopy& copy) {
  return [copy](const Call& call) { copy(call.in(0), call.out()); };
}

Kernel ReadBox(ElementType type, std::span<const int64_t> sizes, Placement from) {
  std::array<int64_t, StridedCopy::kMaxAxes> dense{};
  bool is_contiguous = true;
  int64_t stride = 1;
  for (size_t axis = sizes.size(); axis-- > 0; stride *= sizes[axis]) {
    dense[axis] = stride;
    is_contiguous &= sizes[axis] == 1 || from.strides[axis] == stride;
  }
  const size_t width = ByteWidth(type);
  if (is_contiguous) return Kernel::View({static_cast<size_t>(from.offset) * width});
  return CopyKernel(StridedCopy(width, sizes, from, {dense}));
}

Shape BroadcastStrides(const Shape& shape, size_t rank) {
  const Shape own = shape.Strides();
  Shape strides = Shape::Filled(rank - shape.size(), 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(shape[axis] == 1 ? 0 : own[axis]);
  }
  return strides;
}

StridedCopy CopyIntoWhole(ElementType type, const Shape& part, const Shape& whole, size_t axis,
                          int64_t start) {
  const Shape strides = whole.Strides();
  return {ByteWidth(type), part, {part.Strides()}, {strides, start * strides[axis]}};
}

StridedCopy CopyOutOfWhole(ElementType type, const Shape& part, const Shape& whole, size_t axis,
                           int64_t start) {
  const Shape strides = whole.Strides();
  return {ByteWidth(type), part, {strides, start * strides[axis]}, {part.Strides()}};
}

RunLayout RunsAlong(const Fact& data, size_t axis) {
  const Shape shape = data.shape();
  return {.blocks = shape.Count(0, axis),
          .entries = static_cast<size_t>(shape[axis]),
          .run_bytes = shape.Count(axis + 1) * ByteWidth(data.type())};
}

Kernel WithPositions(Kernel kernel, size_t count) {
  return std::move(kernel).WithScratch(CheckedBytes({count, sizeof(Position)}));
}

void RequireIndexType(const Fact& indices) {
  Require(indices.type() == ElementType::kInt32 || indices.type() == ElementType::kInt64,
          "indices must be int32 or int64, but are {}", indices.type());
}

}  // namespace sanderling
