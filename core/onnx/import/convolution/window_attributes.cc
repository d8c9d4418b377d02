#include "onnx/import/convolution/window_attributes.h"

#include <algorithm>
#include <array>

#include "onnx/source_node.h"

namespace sanderling {

Window ReadWindow(const SourceNode& node) {
  using enum AutoPad;
  Window window{.kernel = node.IntList("kernel_shape"),
                .strides = node.IntList("strides"),
                .dilations = node.IntList("dilations"),
                .ceil_mode = node.Flag("ceil_mode")};
  // Some exporters write an empty string for the default.
  const std::string mode = node.String("auto_pad", "");
  if (mode.empty() || mode == "NOTSET") {
    window.pads = node.IntList("pads");
  } else {
    constexpr std::array kModes{kExplicit, kExplicit, kSameUpper, kSameLower};
    window.auto_pad =
        kModes[node.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})];
  }
  return window;
}

std::optional<size_t> ConvolutionRank(const Window& window, Wire input, Wire weights) {
  for (const Wire operand : {input, weights}) {
    if (!operand->fact.has_rank()) continue;
    const size_t rank = operand->fact.rank();
    Require(rank >= 3, "the input has rank {} but needs a batch, channels and a spatial axis",
            rank);
    return rank;
  }
  const size_t spatial = std::max({window.kernel.size(), window.strides.size(),
                                   window.dilations.size(), window.pads.size() / 2});
  if (spatial == 0) return std::nullopt;
  return spatial + 2;
}

}  // namespace sanderling
