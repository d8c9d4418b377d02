// The tables of a separable filter, and the kernel that applies them.
#ifndef SANDERLING_OPS_VISION_AXIS_FILTERS_H_
#define SANDERLING_OPS_VISION_AXIS_FILTERS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "graph/op.h"
#include "kernels/vision/separable_filter.h"

namespace sanderling {

// What a filter does along one axis. It starts with no taps and zero weights.
class AxisFilter {
 public:
  AxisFilter(size_t axis, size_t outputs, size_t weights_per_output, size_t dilation = 1);

  size_t axis() const { return axis_; }
  std::span<Taps> taps() const { return {taps_.data<Taps>(), taps_.count() / 2}; }
  std::span<double> weights(size_t output) const;

  // Rounds the weights to `type`, and gives the tables as the kernel reads them.
  FilterAxis Finish(ElementType type);

 private:
  size_t axis_;
  size_t dilation_;
  Tensor taps_;
  Tensor weights_;
};

// Filters input 0, whose fact is `x`, along the axes of `filters`, which ascend. An output without
// taps gets the one element of `fill`, or else zero.
Kernel FilterKernel(FilterKind kind, const Fact& x, const std::vector<AxisFilter>& filters,
                    const Tensor& fill = {});

}  // namespace sanderling

#endif  // SANDERLING_OPS_VISION_AXIS_FILTERS_H_
