#ifndef SANDERLING_GPU_KERNELS_CONVOLUTION_H_
#define SANDERLING_GPU_KERNELS_CONVOLUTION_H_

#include "gpu/shader.h"
#include "kernels/convolution/conv.h"

namespace sanderling::gpu {

// The skeleton of a convolution of operand 0 with the weights in operand 1. Those are in ONNX's
// layout but for the order of their axes: the taps come first, then the inputs, then the outputs.
void DriveConvolution(Term& term, const ConvShape& shape, bool is_transposed);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_CONVOLUTION_H_
