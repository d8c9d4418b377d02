#ifndef SANDERLING_ONNX_IMPORT_CONVOLUTION_WINDOW_ATTRIBUTES_H_
#define SANDERLING_ONNX_IMPORT_CONVOLUTION_WINDOW_ATTRIBUTES_H_

#include <optional>

#include "graph/graph.h"
#include "ops/convolution/window.h"

namespace sanderling {

class SourceNode;

// Reads kernel_shape, strides, dilations, pads, auto_pad and ceil_mode, where the node has them.
Window ReadWindow(const SourceNode& node);

// The rank of a convolution's operands, from whichever of the three tells it, if one does.
std::optional<size_t> ConvolutionRank(const Window& window, Wire input, Wire weights);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_IMPORT_CONVOLUTION_WINDOW_ATTRIBUTES_H_
