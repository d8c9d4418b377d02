#include "ops/vision/interpolation.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace sanderling {
namespace {

// Where an output lies among the inputs. Each formula divides last, so that a position that is a
// whole or a half number comes out exact and rounds the right way.
std::optional<double> SourcePosition(Coordinates coordinates, const ResizedAxis& axis, double at) {
  const auto inputs = static_cast<double>(axis.inputs);
  const auto outputs = static_cast<double>(axis.outputs);
  const double center = (at + 0.5) * inputs / axis.width;
  switch (coordinates) {
    case Coordinates::kHalfPixel:
      return center - 0.5;
    case Coordinates::kHalfPixelSymmetric:
      return (at + 0.5 + (axis.width - outputs) / 2) * inputs / axis.width - 0.5;
    case Coordinates::kPytorchHalfPixel:
      return outputs > 1 ? center - 0.5 : 0;
    case Coordinates::kAlignCorners:
      return outputs > 1 ? at * (inputs - 1) / (outputs - 1) : 0;
    case Coordinates::kAsymmetric:
      return at * inputs / axis.width;
    case Coordinates::kHalfPixelForNearest:
      return center;
    case Coordinates::kCropAndResize:
      break;
  }
  // Rounding restores the pixel that a fraction such as 0.8f stands for, and makes the span exact,
  // so that the last sample cannot stray past an edge.
  const double first = static_cast<float>(axis.start * (inputs - 1));
  const double span = static_cast<float>(axis.end * (inputs - 1)) - first;
  const double position = first + (outputs > 1 ? at * span / (outputs - 1) : span / 2);
  if (position >= 0 && position <= inputs - 1) return position;
  return std::nullopt;
}

double Nearest(NearestRounding rounding, double position, bool shrinks) {
  switch (rounding) {
    case NearestRounding::kHalfDown:
      return std::ceil(position - 0.5);
    case NearestRounding::kHalfUp:
      return std::floor(position + 0.5);
    case NearestRounding::kFloor:
      return std::floor(position);
    case NearestRounding::kCeil:
      return std::ceil(position);
    case NearestRounding::kFloorUnlessShrinking:
      break;
  }
  return shrinks ? std::ceil(position) : std::floor(position);
}

// The triangle, or Keys's cubic.
double Response(const Interpolation& how, double distance) {
  if (how.mode == InterpolationMode::kLinear) return std::max(1 - distance, 0.0);
  const double a = how.cubic_coefficient;
  if (distance < 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

// A filter that reaches `radius` inputs to each side, where it would reach `radius * squeeze`
// without antialiasing.
struct Footprint {
  double radius;
  double squeeze;
  int64_t taps;
};

// Taps beyond an edge are left out or fall on the edge, so those that remain are neighbours.
Taps Weigh(const Interpolation& how, const Footprint& footprint, int64_t inputs, double position,
           std::span<double> weights) {
  const auto begin = static_cast<int64_t>(std::floor(position - footprint.radius)) + 1;
  Taps taps{};
  double total = 0;
  for (int64_t tap = begin; tap < begin + footprint.taps; ++tap) {
    const double weight =
        Response(how, std::abs(static_cast<double>(tap) - position) * footprint.squeeze);
    const auto input = static_cast<uint32_t>(std::clamp<int64_t>(tap, 0, inputs - 1));
    if (weight == 0 || (how.exclude_outside && input != tap)) continue;
    if (taps.count == 0) taps.first = input;
    taps.count = input - taps.first + 1;
    weights[taps.count - 1] += weight;
    total += weight;
  }
  for (double& weight : weights.first(taps.count)) weight /= total;
  return taps;
}

}  // namespace

AxisFilter Interpolate(const Interpolation& how, size_t axis, const ResizedAxis& resized) {
  const auto inputs = static_cast<double>(resized.inputs);
  const bool is_nearest = how.mode == InterpolationMode::kNearest;
  const double squeeze = how.antialias ? std::min(resized.width / inputs, 1.0) : 1;
  const double radius = (how.mode == InterpolationMode::kCubic ? 2 : 1) / squeeze;
  const Footprint footprint{radius, squeeze, static_cast<int64_t>(std::ceil(2 * radius))};

  const AxisFilter filter(axis, resized.outputs,
                          is_nearest ? 0 : std::min(footprint.taps, resized.inputs));
  for (size_t output = 0; output < filter.taps().size(); ++output) {
    const std::optional<double> position =
        SourcePosition(how.coordinates, resized, static_cast<double>(output));
    if (!position) continue;
    if (is_nearest) {
      const double input = Nearest(how.rounding, *position, resized.width < inputs);
      filter.taps()[output] = {static_cast<uint32_t>(std::clamp(input, 0.0, inputs - 1)), 1};
    } else {
      filter.taps()[output] =
          Weigh(how, footprint, resized.inputs, *position, filter.weights(output));
    }
  }
  return filter;
}

}  // namespace sanderling
