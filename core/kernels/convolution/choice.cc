// Which layout a filter gets, and which algorithm a plan.
#include "base/checked.h"
#include "kernels/convolution/conv.h"
#include "kernels/products/gemm.h"
#include "kernels/simd/simd.h"

namespace sanderling {
namespace {

// An algorithm must save a sixth of the time to be worth its rounding errors.
constexpr double kWorthRounding = 5.0 / 6;

bool SubpixelPays(const ConvShape& filter) {
  if (filter.groups != 1) return false;
  double padded_taps = 1;
  double phases = 1;
  for (size_t i = 0; i < filter.window.rank; ++i) {
    const WindowAxis& axis = filter.window.axes[i];
    if (axis.dilation != 1) return false;
    padded_taps *= Real(RoundUp<size_t>(axis.kernel, axis.stride));
    phases *= axis.stride;
  }
  const bool is_narrow = filter.group_outputs < kPanelColumns;
  // Where windows do not overlap, products can write straight to the output.
  if (padded_taps == Real(filter.taps())) return is_narrow || padded_taps > phases;
  // The zeros that fill up the kernel cost time, and turn an infinity into NaN.
  return filter.may_round && padded_taps <= Real(filter.taps()) * (is_narrow ? 2 : 1.25);
}

}  // namespace

ConvShape ConvShape::WithoutUnitAxes() const {
  ConvShape shape = *this;
  shape.window.rank = 0;
  for (size_t i = 0; i < window.rank; ++i) {
    const WindowAxis& axis = window.axes[i];
    const bool is_unit = axis.input == 1 && axis.output == 1 && axis.kernel == 1;
    if (!is_unit || axis.pad_begin != 0) shape.window.axes[shape.window.rank++] = axis;
  }
  shape.window.rank = std::max<size_t>(shape.window.rank, 1);
  return shape;
}

const FilterLayout& LayoutFor(const ConvShape& filter, bool transposed) {
  if (transposed) return SubpixelPays(filter) ? kSubpixelFilters : kTransposedFilters;
  const bool is_depthwise = filter.group_inputs == 1 && filter.groups > 1 &&
                            filter.output_channels() >= kLanes && filter.window.rank <= 2;
  return is_depthwise ? kDepthwiseFilters : kPanelFilters;
}

bool LikesPlanes(const ConvShape& filter) {
  return &LayoutFor(filter, /*transposed=*/false) == &kPanelFilters &&
         filter.group_outputs <= kLanes && filter.input_channels() > 1;
}

const ConvAlgorithm& FastestOnPanels(const ConvShape& shape) {
  const ConvAlgorithm* fastest = &kDirectConv;
  double least = kDirectConv.cost(shape);
  const auto consider = [&](const ConvAlgorithm& algorithm, double share) {
    const double cost = algorithm.cost(shape) / share;
    if (cost >= least) return;
    fastest = &algorithm;
    least = cost;
  };
  consider(kPlanarConv, 1);
  if (shape.may_round) {
    consider(kWinogradConv, kWorthRounding);
    consider(kLineWinogradConv, kWorthRounding);
  }
  return *fastest;
}

}  // namespace sanderling
