#ifndef SANDERLING_GPU_KERNELS_WINDOW_H_
#define SANDERLING_GPU_KERNELS_WINDOW_H_

#include <string>

#include "gpu/shader.h"
#include "kernels/convolution/window_geometry.h"

namespace sanderling::gpu {

// Why a window cannot slide over the channels-last input 0 of `node`, or null.
const char* RefuseWindow(const Node& node);

// The name of `fn(i: u32) -> Window`, for a window from operand 0 of `term` to `term`. It always
// has three axes, of which the first may be of size 1. Its kernel, strides and dilations are
// literals.
std::string WindowOf(Term& term, const WindowGeometry& geometry);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_WINDOW_H_
