#include "kernels/conv.h"

#include <algorithm>

#include "base/checked.h"

namespace sanderling {
namespace {

// Below this many channels on either side, Winograd's transforms cost what its products save.
constexpr size_t kMinWinogradChannels = 8;

// Tiles of 4x4 outputs make the weights four times as large, and those of 2x2 less than twice.
// Weights this large are used on small images, so without a known size they take the small tiles.
constexpr size_t kLargeFilter = size_t{256} * 256;

// Reading a weight from memory takes about as long as using it on this many tiles.
constexpr uint64_t kTilesPerWeightRead = 6;

bool SuitsWinograd(const ConvShape& shape) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return shape.groups == 1 && shape.window.rank == 2 && suits(shape.window.axes[0]) &&
         suits(shape.window.axes[1]) &&
         std::min(shape.group_inputs, shape.group_outputs) >= kMinWinogradChannels;
}

// In multiply-adds for each pair of channels. Tiles of one output are the direct algorithm.
uint64_t TileCost(const WindowGeometry& window, int tile) {
  const uint64_t tiles = static_cast<uint64_t>(CeilDivide(window.axes[0].output, tile)) *
                         CeilDivide(window.axes[1].output, tile);
  return (tiles + kTilesPerWeightRead) * (tile + 2) * (tile + 2);
}

}  // namespace

const ConvAlgorithm& ChooseConvAlgorithm(const ConvShape& shape, bool may_round) {
  const WindowGeometry& window = shape.window;
  if (shape.group_inputs == 1 && shape.groups > 1 && window.rank <= 2) return kDepthwiseConv;
  if (!may_round || !SuitsWinograd(shape)) return kDirectConv;
  if (window.axes[0].output == 0 || window.axes[1].output == 0) {
    return shape.group_inputs * shape.group_outputs > kLargeFilter ? kWinograd2Conv
                                                                   : kWinograd4Conv;
  }
  // The larger tiles must save a fifth to be worth their memory.
  if (5 * TileCost(window, 4) < 4 * std::min(TileCost(window, 2), TileCost(window, 1))) {
    return kWinograd4Conv;
  }
  return TileCost(window, 2) < TileCost(window, 1) ? kWinograd2Conv : kDirectConv;
}

}  // namespace sanderling
