#include "onnx/window_attributes.h"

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

}  // namespace sanderling
