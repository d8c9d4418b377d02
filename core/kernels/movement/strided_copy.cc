#include "kernels/movement/strided_copy.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/movement/byte_runs.h"
#include "kernels/movement/plane_loops.h"

namespace sanderling {

namespace {

// A few microseconds of copying: anything smaller is not offered to other threads.
constexpr size_t kParallelBytes = size_t{64} * 1024;

// With this many planes, whole planes balance well enough between threads.
constexpr size_t kManyPlanes = 16;

// A plane is shared out in strips of this many lines, which cover whole cache lines of floats.
constexpr size_t kStripLines = 16;

// A plane with fewer items costs less than the step from one plane to the next.
constexpr size_t kSmallPlaneItems = 32;

}  // namespace

StridedCopy::StridedCopy(size_t width, std::span<const int64_t> sizes, Placement from,
                         Placement to) {
  if (std::ranges::find(sizes, 0) != sizes.end()) return;
  const auto bytes = [&](int64_t elements) {
    return static_cast<ptrdiff_t>(elements * static_cast<int64_t>(width));
  };
  from_offset_ = bytes(from.offset);
  to_offset_ = bytes(to.offset);

  // The bytes of an element are the innermost axis, so that contiguous runs merge into it.
  Axis run{width, 1, 1};
  for (size_t i = sizes.size(); i-- > 0;) {
    if (sizes[i] == 1) continue;
    const Axis axis{static_cast<size_t>(sizes[i]), bytes(from.strides[i]), bytes(to.strides[i])};
    Axis& inner = outer_count_ > 0 ? outer_[outer_count_ - 1] : run;
    const auto inner_size = static_cast<int64_t>(inner.size);
    if (axis.from_stride == inner.from_stride * inner_size &&
        axis.to_stride == inner.to_stride * inner_size) {
      inner.size *= axis.size;
    } else {
      outer_[outer_count_++] = axis;
    }
  }

  plane_.item_bytes = run.size;
  plane_.columns = TakeAxis(0);
  for (size_t i = 0; i < outer_count_ && loop_ == nullptr; ++i) {
    loop_ = TransposingLoop({outer_[i], plane_.columns, run.size});
    if (loop_ != nullptr) plane_.rows = TakeAxis(i);
  }
  if (loop_ == nullptr) {
    const bool skip = outer_count_ > 1 && outer_[0].size * plane_.columns.size < kSmallPlaneItems &&
                      outer_[1].size > outer_[0].size;
    plane_.rows = TakeAxis(skip ? 1 : 0);
    loop_ = PlainLoop(plane_);
  }
  plane_count_ = 1;
  for (size_t i = 0; i < outer_count_; ++i) plane_count_ *= outer_[i].size;
}

StridedCopy::Axis StridedCopy::TakeAxis(size_t index) {
  if (index >= outer_count_) return {};
  const Axis axis = outer_[index];
  std::copy(outer_.begin() + index + 1, outer_.begin() + outer_count_, outer_.begin() + index);
  --outer_count_;
  return axis;
}

void StridedCopy::operator()(const std::byte* from, std::byte* to) const {
  if (plane_count_ == 0) return;
  from += from_offset_;
  to += to_offset_;
  const size_t plane_bytes = plane_.rows.size * plane_.columns.size * plane_.item_bytes;
  const size_t total_bytes = plane_bytes * plane_count_;
  if (total_bytes == plane_.item_bytes) return CopyBytes(from, to, total_bytes);
  if (total_bytes < kParallelBytes) return CopyPlanes(plane_, 0, plane_count_, from, to);
  if (plane_count_ >= kManyPlanes) {
    return ParallelFor(plane_count_, plane_bytes * kCostPerByte,
                       [&](size_t first, size_t last, size_t /*thread*/) {
                         CopyPlanes(plane_, first, last, from, to);
                       });
  }

  const auto longer = plane_.rows.size > plane_.columns.size ? &Plane::rows : &Plane::columns;
  const Axis& axis = plane_.*longer;
  const size_t lines = plane_.item_bytes < kLongRunBytes ? kStripLines : 1;
  const size_t strips = CeilDivide(axis.size, lines);
  ParallelFor(strips, total_bytes / strips * kCostPerByte,
              [&](size_t first, size_t last, size_t /*thread*/) {
                Plane part = plane_;
                (part.*longer).size = std::min(last * lines, axis.size) - first * lines;
                const auto start = static_cast<ptrdiff_t>(first * lines);
                CopyPlanes(part, 0, plane_count_, from + start * axis.from_stride,
                           to + start * axis.to_stride);
              });
}

HWY_NOINLINE void StridedCopy::CopyPlanes(const Plane& plane, size_t first, size_t last,
                                          const std::byte* from, std::byte* to) const {
  if (outer_count_ == 0) return loop_(plane, from, to);
  const Axis inner = outer_[0];
  while (first < last) {
    ptrdiff_t source = 0;
    ptrdiff_t target = 0;
    for (size_t i = 0, rest = first; rest > 0; rest /= outer_[i++].size) {
      const auto index = static_cast<ptrdiff_t>(rest % outer_[i].size);
      source += index * outer_[i].from_stride;
      target += index * outer_[i].to_stride;
    }
    const size_t end = std::min(last, first - first % inner.size + inner.size);
    for (; first < end; ++first, source += inner.from_stride, target += inner.to_stride) {
      loop_(plane, from + source, to + target);
    }
  }
}

void CopyBytes(const std::byte* from, std::byte* to, size_t size) {
  if (size < kParallelBytes) return CopyRun(from, to, size);
  constexpr size_t kPageBytes = 4096;
  ParallelFor(CeilDivide(size, kPageBytes), kPageBytes * kCostPerByte,
              [&](size_t first, size_t last, size_t /*thread*/) {
                const size_t start = first * kPageBytes;
                std::memcpy(to + start, from + start, std::min(last * kPageBytes, size) - start);
              });
}

void FillElements(const std::byte* element, size_t width, std::byte* to, size_t count) {
  const StridedCopy::Plane row{.columns = {count, 0, static_cast<ptrdiff_t>(width)},
                               .item_bytes = width};
  PlainLoop(row)(row, element, to);
}

}  // namespace sanderling
