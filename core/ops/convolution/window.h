#ifndef SANDERLING_OPS_CONVOLUTION_WINDOW_H_
#define SANDERLING_OPS_CONVOLUTION_WINDOW_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "graph/dim.h"
#include "kernels/convolution/window_geometry.h"

namespace sanderling {

// ONNX's VALID is kExplicit without pads.
enum class AutoPad : uint8_t { kExplicit, kSameUpper, kSameLower };

// The attributes of a window that slides over the spatial axes. An empty list takes its default.
struct Window {
  Ints kernel;  // A convolution may leave it to its weights.
  Ints strides;
  Ints dilations;
  Ints pads;  // All the beginnings, and then all the ends.
  AutoPad auto_pad = AutoPad::kExplicit;
  bool ceil_mode = false;

  int64_t stride(size_t axis) const { return strides.empty() ? 1 : strides[axis]; }
  int64_t dilation(size_t axis) const { return dilations.empty() ? 1 : dilations[axis]; }
  int64_t pad_begin(size_t axis) const { return pads.empty() ? 0 : pads[axis]; }
  int64_t pad_end(size_t axis) const { return pads.empty() ? 0 : pads[pads.size() / 2 + axis]; }

  // Fails unless the attributes are valid for `rank` spatial axes.
  void Check(size_t rank) const;

  // The spatial sizes of a pool's output for those of its input, which the window may overhang. It
  // checks the attributes.
  Dims OutputSizes(std::span<const Dim> input) const;
  // The same for a convolution, whose `taps` must fit the input, and `kernel` if that is given.
  Dims OutputSizes(std::span<const Dim> input, std::span<const Dim> taps) const;

  // For sizes that are all integers, with automatic padding worked out.
  WindowGeometry Resolve(std::span<const Dim> input) const;
  WindowGeometry Resolve(std::span<const Dim> input, std::span<const Dim> taps) const;
};

// The window of a transposed convolution, which slides over the output.
struct TransposedWindow {
  Window window;
  Ints output_padding;
  Ints output_shape;  // If given, it decides the padding.

  Dims OutputSizes(std::span<const Dim> input, std::span<const Dim> taps) const;
  // Tap `t` of input position `i` lands on output position `Start(i) + t * dilation`.
  WindowGeometry Resolve(std::span<const Dim> input, std::span<const Dim> taps) const;
};

// The sizes between the batch and the channels of a channels-last tensor. Fails if there are none.
std::span<const Dim> SpatialSizes(const Dims& channels_last);

// The sizes of a channels-last tensor.
Dims ImageSizes(Dim batch, Dims spatial, Dim channels);

}  // namespace sanderling

#endif  // SANDERLING_OPS_CONVOLUTION_WINDOW_H_
