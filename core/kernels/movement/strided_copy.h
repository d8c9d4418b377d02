#ifndef SANDERLING_KERNELS_MOVEMENT_STRIDED_COPY_H_
#define SANDERLING_KERNELS_MOVEMENT_STRIDED_COPY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tensor/shape.h"

namespace sanderling {

// Where the elements of a box lie in a tensor, counted in elements. A stride may be negative, and
// on the side that is read it may be 0.
struct Placement {
  std::span<const int64_t> strides;
  int64_t offset = 0;
};

// Copies a box of elements from one placement to another. Making one merges the axes and picks the
// innermost loop, so that running it costs little more than the bytes.
class StridedCopy {
 public:
  // Tile splits each axis in two.
  static constexpr size_t kMaxAxes = 2 * kMaxRank;

  // Counted in bytes.
  struct Axis {
    size_t size = 1;
    ptrdiff_t from_stride = 0;
    ptrdiff_t to_stride = 0;
  };
  // The two innermost axes, whose items are runs of `item_bytes`.
  struct Plane {
    Axis rows;
    Axis columns;
    size_t item_bytes = 0;
  };
  using PlaneLoop = void (*)(const Plane& plane, const std::byte* from, std::byte* to);

  // Copies nothing.
  StridedCopy() = default;
  // `width` is the size of an element in bytes.
  StridedCopy(size_t width, std::span<const int64_t> sizes, Placement from, Placement to);

  // The two boxes must not overlap. It runs in parallel when large.
  void operator()(const std::byte* from, std::byte* to) const;

 private:
  // Removes one of the outer axes and gives it, or gives an axis of size 1 if there is no such.
  Axis TakeAxis(size_t index);
  // Copies the planes [first, last), or of each the part that `plane` describes.
  void CopyPlanes(const Plane& plane, size_t first, size_t last, const std::byte* from,
                  std::byte* to) const;

  PlaneLoop loop_ = nullptr;
  Plane plane_;
  size_t plane_count_ = 0;
  ptrdiff_t from_offset_ = 0;
  ptrdiff_t to_offset_ = 0;
  size_t outer_count_ = 0;
  std::array<Axis, kMaxAxes> outer_{};  // Innermost first.
};

// `memcpy`, but in parallel when large, and without its fixed cost when small.
void CopyBytes(const std::byte* from, std::byte* to, size_t size);

// Writes `count` copies of the `width` bytes at `element`.
void FillElements(const std::byte* element, size_t width, std::byte* to, size_t count);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_MOVEMENT_STRIDED_COPY_H_
