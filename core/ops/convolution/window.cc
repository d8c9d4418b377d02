#include "ops/convolution/window.h"

#include <algorithm>

#include "base/error.h"

namespace sanderling {
namespace {

void CheckList(const char* name, const Ints& values, size_t length, int64_t least) {
  Require(values.empty() || values.size() == length, "{} has {} values but needs {}", name,
          values.size(), length);
  for (const int64_t value : values) {
    Require(value >= least && value <= kMaxElements, "{} {} has a value outside [{}, {}]", name,
            values, least, kMaxElements);
  }
}

void CheckTaps(const Window& window, std::span<const Dim> taps, size_t rank) {
  window.Check(rank);
  Require(taps.size() == rank, "the kernel has {} axes but the input has {} spatial axes",
          taps.size(), rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    Require(taps[axis] != 0, "the kernel {} is empty", taps);
    Require(window.kernel.empty() || MayEqual(window.kernel[axis], taps[axis]),
            "kernel_shape is {} but the weights have {}", window.kernel, taps);
  }
}

Dim Span(const Window& window, size_t axis, Dim taps) {
  return (taps - 1) * window.dilation(axis) + 1;
}

// With `may_overhang`, a window that is larger than the padded input is counted as onnxruntime
// counts it: once if it lacks less than a stride, and not at all if it lacks less than two.
Dim OutputSize(const Window& window, size_t axis, Dim input, Dim taps, bool may_overhang) {
  const int64_t stride = window.stride(axis);
  if (window.auto_pad != AutoPad::kExplicit) return CeilDivide(input, stride);

  const int64_t pads = window.pad_begin(axis) + window.pad_end(axis);
  const Dim span = Span(window, axis, taps);
  const Dim room = input + pads - span;
  // Rounding down keeps symbolic sizes simpler, and so serves where every pixel has its window.
  const bool truncates = may_overhang && !window.ceil_mode && !IsNonNegative(pads + 1 - span);
  Dim size = 1 + (truncates ? room / stride
                            : FloorDivide(room + (window.ceil_mode ? stride - 1 : 0), stride));
  Require(!size.is_integer() || size.value() > 0 || (size == 0 && (may_overhang || input == 0)),
          "the window spans {} along spatial axis {}, but the padded input has only {}", span, axis,
          input + pads);
  // Rounding up never adds a window that starts in the padding at the end.
  if (window.ceil_mode) size = Min(size, CeilDivide(input + window.pad_begin(axis), stride));
  return size;
}

Dims SizesAfter(const Window& window, std::span<const Dim> input, std::span<const Dim> taps,
                bool may_overhang) {
  CheckTaps(window, taps, input.size());
  Dims sizes;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    sizes.push_back(OutputSize(window, axis, input[axis], taps[axis], may_overhang));
  }
  return sizes;
}

// Fills in all but the padding. The window takes `positions` places.
WindowAxis MakeAxis(const Window& window, size_t axis, Dim input, Dim output, Dim taps,
                    Dim positions) {
  const Dim reach = Max(positions - 1, 0) * window.stride(axis) + Span(window, axis, taps);
  const int64_t padded = input.value() + window.pad_begin(axis) + window.pad_end(axis);
  if (std::max({reach.value(), padded, output.value()}) > kMaxElements) {
    Fail(ErrorCode::kLimitExceeded, "the window reaches past {} along spatial axis {}",
         kMaxElements, axis);
  }
  return {.input = static_cast<int>(input.value()),
          .output = static_cast<int>(output.value()),
          .kernel = static_cast<int>(taps.value()),
          .stride = static_cast<int>(window.stride(axis)),
          .dilation = static_cast<int>(window.dilation(axis)),
          .pad_begin = static_cast<int>(window.pad_begin(axis)),
          .pad_end = static_cast<int>(window.pad_end(axis))};
}

void SplitPadding(int64_t total, AutoPad auto_pad, WindowAxis& axis) {
  const int64_t half = total / 2;
  axis.pad_begin = static_cast<int>(auto_pad == AutoPad::kSameUpper ? half : total - half);
  axis.pad_end = static_cast<int>(total - axis.pad_begin);
}

WindowGeometry GeometryOf(const Window& window, std::span<const Dim> input,
                          std::span<const Dim> taps, const Dims& output) {
  WindowGeometry geometry{.rank = input.size()};
  for (size_t i = 0; i < input.size(); ++i) {
    WindowAxis& axis = geometry.axes[i];
    axis = MakeAxis(window, i, input[i], output[i], taps[i], output[i]);
    if (window.auto_pad != AutoPad::kExplicit) {
      const int64_t reach = int64_t{axis.output - 1} * axis.stride + axis.span();
      SplitPadding(std::max<int64_t>(reach - axis.input, 0), window.auto_pad, axis);
    } else if (!window.ceil_mode) {
      // An overhang is padding.
      axis.pad_end = std::max(axis.pad_end, axis.span() - axis.input - axis.pad_begin);
    }
  }
  return geometry;
}

Dim UncroppedSize(const TransposedWindow& transposed, size_t axis, Dim input, Dim taps) {
  const int64_t extra = transposed.output_padding.empty() ? 0 : transposed.output_padding[axis];
  return (input - 1) * transposed.window.stride(axis) + Span(transposed.window, axis, taps) + extra;
}

}  // namespace

void Window::Check(size_t rank) const {
  CheckList("kernel_shape", kernel, rank, 1);
  CheckList("strides", strides, rank, 1);
  CheckList("dilations", dilations, rank, 1);
  CheckList("pads", pads, 2 * rank, 0);
}

Dims Window::OutputSizes(std::span<const Dim> input) const {
  return SizesAfter(*this, input, ToDims(kernel), /*may_overhang=*/true);
}

Dims Window::OutputSizes(std::span<const Dim> input, std::span<const Dim> taps) const {
  return SizesAfter(*this, input, taps, /*may_overhang=*/false);
}

WindowGeometry Window::Resolve(std::span<const Dim> input) const {
  return GeometryOf(*this, input, ToDims(kernel), OutputSizes(input));
}

WindowGeometry Window::Resolve(std::span<const Dim> input, std::span<const Dim> taps) const {
  return GeometryOf(*this, input, taps, OutputSizes(input, taps));
}

Dims TransposedWindow::OutputSizes(std::span<const Dim> input, std::span<const Dim> taps) const {
  CheckTaps(window, taps, input.size());
  CheckList("output_padding", output_padding, input.size(), 0);
  // Some exporters put the batch and the channels before the spatial sizes.
  const size_t skipped = output_shape.size() == input.size() + 2 ? 2 : 0;
  CheckList("output_shape", output_shape, input.size() + skipped, 0);
  if (!output_shape.empty()) return ToDims(std::span(output_shape).subspan(skipped));

  Dims sizes;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    const Dim whole = UncroppedSize(*this, axis, input[axis], taps[axis]);
    const Dim size = window.auto_pad == AutoPad::kExplicit
                         ? whole - window.pad_begin(axis) - window.pad_end(axis)
                         : input[axis] * window.stride(axis);
    Require(!size.is_integer() || size.value() >= 0,
            "the pads remove more than the {} outputs along spatial axis {}", whole, axis);
    sizes.push_back(size);
  }
  return sizes;
}

WindowGeometry TransposedWindow::Resolve(std::span<const Dim> input,
                                         std::span<const Dim> taps) const {
  const Dims output = OutputSizes(input, taps);
  WindowGeometry geometry{.rank = input.size()};
  for (size_t i = 0; i < input.size(); ++i) {
    WindowAxis& axis = geometry.axes[i];
    axis = MakeAxis(window, i, input[i], output[i], taps[i], input[i]);
    if (window.auto_pad == AutoPad::kExplicit && output_shape.empty()) continue;
    // An output larger than the taps reach grows at its end.
    const int64_t excess = (UncroppedSize(*this, i, input[i], taps[i]) - output[i]).value();
    SplitPadding(std::max<int64_t>(excess, 0), window.auto_pad, axis);
  }
  return geometry;
}

std::span<const Dim> SpatialSizes(const Dims& channels_last) {
  Require(channels_last.size() >= 3,
          "the input has rank {} but needs a batch, channels and a spatial axis",
          channels_last.size());
  return std::span(channels_last).subspan(1, channels_last.size() - 2);
}

Dims ImageSizes(Dim batch, Dims spatial, Dim channels) {
  spatial.insert(spatial.begin(), batch);
  spatial.push_back(channels);
  return spatial;
}

}  // namespace sanderling
