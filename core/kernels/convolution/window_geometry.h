#ifndef SANDERLING_KERNELS_CONVOLUTION_WINDOW_GEOMETRY_H_
#define SANDERLING_KERNELS_CONVOLUTION_WINDOW_GEOMETRY_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/limits.h"

namespace sanderling {

// The indices [begin, end).
struct IndexRange {
  int begin;
  int end;
};

// The indices `i` in [0, count) for which `start + i * step` is in [0, size).
inline IndexRange IndicesInside(int64_t start, int64_t step, int count, int64_t size) {
  const int64_t begin = start >= 0 ? 0 : (step - 1 - start) / step;
  const int64_t end =
      start >= size ? 0 : std::min<int64_t>(count, (size - start + step - 1) / step);
  return {static_cast<int>(std::min(begin, end)), static_cast<int>(end)};
}

// How a window slides along one axis. Every position that it reaches fits an int.
struct WindowAxis {
  int input = 1;
  int output = 1;
  int kernel = 1;
  int stride = 1;
  int dilation = 1;
  int pad_begin = 0;
  int pad_end = 0;

  // The input position of the first tap of output `position`; negative in the padding.
  int Start(int position) const { return position * stride - pad_begin; }
  // The taps of output `position` that fall on the input.
  IndexRange TapsInside(int position) const {
    return IndicesInside(Start(position), dilation, kernel, input);
  }
  // From the first tap to the last.
  int span() const { return (kernel - 1) * dilation + 1; }
};

// The spatial axes of a convolution or a pooling, outermost first.
struct WindowGeometry {
  size_t rank = 0;
  std::array<WindowAxis, kMaxRank - 2> axes{};

  const WindowAxis& last() const { return axes[rank - 1]; }
  // Whether each output reads the input at its own position, and no other.
  bool IsPointwise() const {
    return std::all_of(axes.begin(), axes.begin() + rank, [](const WindowAxis& axis) {
      return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output;
    });
  }
  // The product of one member over the axes: `Count(&WindowAxis::output)`.
  size_t Count(int WindowAxis::* member) const {
    size_t count = 1;
    for (size_t axis = 0; axis < rank; ++axis) count *= axes[axis].*member;
    return count;
  }
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_CONVOLUTION_WINDOW_GEOMETRY_H_
