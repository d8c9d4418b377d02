// Which input samples, with which weights, make each output sample along one resized axis.
#ifndef SANDERLING_OPS_VISION_INTERPOLATION_H_
#define SANDERLING_OPS_VISION_INTERPOLATION_H_

#include <cstddef>
#include <cstdint>

#include "ops/vision/axis_filters.h"

namespace sanderling {

enum class InterpolationMode : uint8_t { kNearest, kLinear, kCubic };

// ONNX's coordinate_transformation_mode.
enum class Coordinates : uint8_t {
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kCropAndResize,
  kHalfPixelForNearest,
};

enum class NearestRounding : uint8_t {
  kHalfDown,
  kHalfUp,
  kFloor,
  kCeil,
  kFloorUnlessShrinking,  // Before opset 11.
};

struct Interpolation {
  InterpolationMode mode = InterpolationMode::kNearest;
  Coordinates coordinates = Coordinates::kHalfPixel;
  NearestRounding rounding = NearestRounding::kHalfDown;
  float cubic_coefficient = -0.75f;
  bool exclude_outside = false;
  bool antialias = false;
};

struct ResizedAxis {
  int64_t inputs;
  int64_t outputs;
  // `outputs` before it was rounded, and so `inputs` times the scale.
  double width;
  // The region of interest, as fractions of the input.
  double start = 0;
  double end = 1;
};

// Neither side of `resized` is empty. A sample outside the region's input gets no taps.
AxisFilter Interpolate(const Interpolation& how, size_t axis, const ResizedAxis& resized);

}  // namespace sanderling

#endif  // SANDERLING_OPS_VISION_INTERPOLATION_H_
