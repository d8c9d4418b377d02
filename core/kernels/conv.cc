#include "kernels/conv.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "kernels/simd.h"

namespace sanderling {
namespace {

// Reading a weight from memory takes about as long as using it six times.
constexpr double kWeightReadCost = 6;

// Transforming one value, in multiply-adds, as bench/kernels shows it.
constexpr double kTransformCost = 6;

// Networks trade pixels for channels as they go. Where the image's size is unknown, its side is
// taken to be this over the number of channels, as in a ResNet at 224 pixels.
constexpr double kUsualSideTimesChannels = 56 * 64;

bool SuitsWinograd(const ConvShape& shape) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return shape.groups == 1 && shape.window.rank == 2 && suits(shape.window.axes[0]) &&
         suits(shape.window.axes[1]);
}

// In multiply-adds. Tiles of one output are the direct algorithm.
double TileCost(const ConvShape& shape, int tile) {
  const auto inputs = static_cast<double>(shape.group_inputs);
  const auto outputs = static_cast<double>(RoundUp(shape.group_outputs, kLanes));
  double tiles = 1;
  for (const WindowAxis& axis : {shape.window.axes[0], shape.window.axes[1]}) {
    const double side =
        axis.output != 0 ? axis.output : kUsualSideTimesChannels / std::max(inputs, outputs);
    tiles *= std::ceil(side / tile);
  }
  const double transforms = tile == 1 ? 0 : kTransformCost * (inputs + outputs) * tiles;
  return (tile + 2) * (tile + 2) * ((tiles + kWeightReadCost) * inputs * outputs + transforms);
}

}  // namespace

const ConvAlgorithm& ChooseConvAlgorithm(const ConvShape& shape, bool may_round) {
  if (shape.group_inputs == 1 && shape.groups > 1 && shape.window.rank <= 2) return kDepthwiseConv;
  if (!may_round || !SuitsWinograd(shape)) return kDirectConv;
  // Each step up in tile size about doubles the weights and the rounding error, so it must save a
  // fifth of the time.
  constexpr double kWorthwhile = 0.8;
  const double direct = TileCost(shape, 1);
  const double small = TileCost(shape, 2);
  if (TileCost(shape, 4) < kWorthwhile * std::min(direct, small)) return kWinograd4Conv;
  return small < kWorthwhile * direct ? kWinograd2Conv : kDirectConv;
}

}  // namespace sanderling
