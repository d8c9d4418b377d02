// Channels-last convolution.
#ifndef SANDERLING_KERNELS_CONVOLUTION_CONV_H_
#define SANDERLING_KERNELS_CONVOLUTION_CONV_H_

#include <cstddef>
#include <cstdint>
#include <limits>

#include "kernels/convolution/window_geometry.h"
#include "kernels/elementwise/epilogue.h"

namespace sanderling {

struct ConvShape {
  size_t batch = 1;
  size_t groups = 1;
  size_t group_inputs = 1;  // Channels in each group.
  size_t group_outputs = 1;
  WindowGeometry window;
  // Whether the result may have other last bits than a plain sum, and an infinity may spread over a
  // few pixels as NaN.
  bool may_round = false;
  // Of the input. Only kPlanarConv reads it so.
  bool channels_first = false;

  // The same convolution, less the axes of one position. One axis always stays.
  ConvShape WithoutUnitAxes() const;

  size_t input_channels() const { return groups * group_inputs; }
  size_t output_channels() const { return groups * group_outputs; }
  size_t taps() const { return window.Count(&WindowAxis::kernel); }
  size_t input_pixels() const { return window.Count(&WindowAxis::input); }
  size_t output_pixels() const { return window.Count(&WindowAxis::output); }
};

struct ConvOperands {
  const float* input;
  const float* weights;  // Packed.
  const float* bias;     // May be null.
  float* output;
  float* scratch;
  const Epilogue& epilogue;
};

// One way to convolve in float32. Here and below, asking for a size fails past the limit.
struct ConvAlgorithm {
  size_t (*scratch_bytes)(const ConvShape& shape);
  void (*run)(const ConvShape& shape, const ConvOperands& operands);
  // For those that FastestOnPanels compares: its time in multiply-adds, or kImpossible.
  double (*cost)(const ConvShape& shape) = nullptr;
};

inline constexpr double kImpossible = std::numeric_limits<double>::infinity();

// The product of `factors`, for a cost.
template <class... Factors>
double Real(Factors... factors) {
  return (static_cast<double>(factors) * ...);
}

// An order of the weights. It depends on the channels and on each axis's kernel, stride and
// dilation alone, so a packed filter serves every size of input.
struct FilterLayout {
  const char* name;
  size_t (*bytes)(const ConvShape& filter);
  // From ONNX's layout.
  void (*pack)(const ConvShape& filter, const float* weights, float* packed);
  // The one algorithm that reads it, or null for kPanelFilters.
  const ConvAlgorithm* algorithm = nullptr;
};

// For each group, the right operand of a product whose depth is taps times channels.
extern const FilterLayout kPanelFilters;
// For one input channel in each group, and one or two spatial axes.
extern const FilterLayout kDepthwiseFilters;
// For any transposed convolution.
extern const FilterLayout kTransposedFilters;
// For a transposed one without groups or dilation.
extern const FilterLayout kSubpixelFilters;

const FilterLayout& LayoutFor(const ConvShape& filter, bool transposed);

// These read kPanelFilters. The first two give the same bits, and the others round.

// Any convolution, as a matrix product whose left operand is read in place.
extern const ConvAlgorithm kDirectConv;
// Up to four outputs in each group.
extern const ConvAlgorithm kPlanarConv;
// One group, and a 3x3 or 5x5 kernel at stride 1.
extern const ConvAlgorithm kWinogradConv;
// One group, and one or two axes.
extern const ConvAlgorithm kLineWinogradConv;

const ConvAlgorithm& FastestOnPanels(const ConvShape& shape);
// Whether that is kPlanarConv for all but the smallest inputs, and there are channels to part.
bool LikesPlanes(const ConvShape& filter);

// Plain loops, on weights in ONNX's layout.
void ConvolveFloat64(const ConvShape& shape, bool transposed, const double* input,
                     const double* weights, const double* bias, double* output);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_CONVOLUTION_CONV_H_
