// Channels-last convolution.
#ifndef SANDERLING_KERNELS_CONVOLUTION_CONV_H_
#define SANDERLING_KERNELS_CONVOLUTION_CONV_H_

#include <cstddef>
#include <cstdint>

#include "kernels/convolution/window_geometry.h"
#include "kernels/elementwise/epilogue.h"

namespace sanderling {

struct ConvShape {
  size_t batch = 1;
  size_t groups = 1;
  size_t group_inputs = 1;  // Channels in each group.
  size_t group_outputs = 1;
  WindowGeometry window;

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

// One way to convolve in float32. Sizes are in bytes, and asking for one fails past the limit.
struct ConvAlgorithm {
  const char* name;
  // Packing depends on the channels and on each axis's kernel, stride and dilation alone. It reads
  // weights in ONNX's layout.
  size_t (*packed_bytes)(const ConvShape& shape);
  void (*pack)(const ConvShape& shape, const float* weights, float* packed);
  size_t (*scratch_bytes)(const ConvShape& shape);
  void (*run)(const ConvShape& shape, const ConvOperands& operands);
};

// Any convolution, as a matrix product whose left operand is read in place.
extern const ConvAlgorithm kDirectConv;
// One input channel in each group, and one or two spatial axes.
extern const ConvAlgorithm kDepthwiseConv;
// One group and a 3x3 or 5x5 kernel at stride 1, on weights packed for kDirectConv. It rounds
// differently from the others, and spreads an infinity over a few pixels as NaN.
extern const ConvAlgorithm kWinogradConv;
// Any transposed convolution.
extern const ConvAlgorithm kTransposedConv;

// Whether kWinogradConv can do this convolution, and does it faster than kDirectConv.
bool WinogradPays(const ConvShape& shape);

// Plain loops, on weights in ONNX's layout.
void ConvolveFloat64(const ConvShape& shape, bool transposed, const double* input,
                     const double* weights, const double* bias, double* output);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_CONVOLUTION_CONV_H_
