#include "ops/vision/pool.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "ops/float_operands.h"
#include "ops/vision/axis_filters.h"

namespace sanderling {
namespace {

const char* NameOf(PoolKind kind) {
  return kind == PoolKind::kMax ? "MaxPool" : kind == PoolKind::kSum ? "SumPool" : "AveragePool";
}

// A window is a box, so its average is the average of averages along each axis.
AxisFilter PoolAlong(PoolKind kind, size_t axis, const WindowAxis& window) {
  const AxisFilter filter(axis, window.output, 1, window.dilation);
  const int64_t padded_size = int64_t{window.input} + window.pad_begin + window.pad_end;
  for (int output = 0; output < window.output; ++output) {
    const IndexRange inside = window.TapsInside(output);
    if (inside.begin >= inside.end) continue;
    filter.taps()[output] = {
        static_cast<uint32_t>(window.Start(output) + inside.begin * window.dilation),
        static_cast<uint32_t>(inside.end - inside.begin)};
    // With ceil_mode a window may overhang the padding, and that part never counts.
    const IndexRange counted = kind == PoolKind::kAverageWithPadding
                                   ? IndicesInside(int64_t{output} * window.stride, window.dilation,
                                                   window.kernel, padded_size)
                                   : inside;
    filter.weights(output)[0] = kind == PoolKind::kSum ? 1 : 1.0 / (counted.end - counted.begin);
  }
  return filter;
}

// The maximum of a window that lies wholly in the padding.
Tensor Lowest(ElementType type) {
  if (type == ElementType::kFloat32) return Tensor::Scalar(-std::numeric_limits<float>::infinity());
  if (type == ElementType::kFloat64)
    return Tensor::Scalar(-std::numeric_limits<double>::infinity());
  return Tensor::Scalar<int8_t>(type == ElementType::kInt8 ? INT8_MIN : 0);
}

// A window that lies wholly in the padding has minus infinity for its maximum, which is no element.
// `window` has not been checked yet, so its lists may have any lengths.
bool AlwaysSeesInput(const Window& window) {
  const Ints& kernel = window.kernel;
  for (size_t i = 0; i < window.pads.size(); ++i) {
    if (kernel.empty() || window.pads[i] >= kernel[i % kernel.size()]) return false;
  }
  return std::ranges::count(window.dilations, 1) == std::ssize(window.dilations);
}

}  // namespace

Pool::Pool(PoolKind kind, Window window)
    : Op(NameOf(kind),
         {.selects = kind == PoolKind::kMax && AlwaysSeesInput(window) ? InputSet(0) : 0,
          .channels_last = true}),
      kind_(kind),
      window_(std::move(window)) {}

Facts Pool::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  const bool is_byte = x.type() == ElementType::kInt8 || x.type() == ElementType::kUint8;
  if (kind_ != PoolKind::kMax || !is_byte) RequireWideFloat(x);
  if (!x.has_rank()) return {Fact::OfRank(x.type(), window_.kernel.size() + 2)};
  Dims spatial = window_.OutputSizes(SpatialSizes(x.dims()));
  return {Fact(x.type(), ImageSizes(x.dim(0), std::move(spatial), x.dim(-1)))};
}

Kernel Pool::Prepare(const Inputs& in, const Facts& out) const {
  const WindowGeometry geometry = window_.Resolve(SpatialSizes(in[0].dims()));
  std::vector<AxisFilter> filters;
  for (size_t axis = 0; axis < geometry.rank; ++axis) {
    const WindowAxis& window = geometry.axes[axis];
    if (window.kernel > 1 || window.stride > 1 || window.pad_begin != 0 || window.pad_end != 0) {
      filters.push_back(PoolAlong(kind_, axis + 1, window));
    }
  }
  if (kind_ != PoolKind::kMax) return FilterKernel(FilterKind::kScaledSum, in[0], filters);
  return FilterKernel(FilterKind::kMax, in[0], filters, Lowest(in[0].type()));
}

Cost Pool::Count(const Inputs& in, const Facts& out) const {
  return {out[0].count() * Product(ToDims(window_.kernel))};
}

ChannelWindowSum::ChannelWindowSum(int64_t size) : Op("ChannelWindowSum"), size_(size) {}

Facts ChannelWindowSum::Infer(const Inputs& in) const {
  RequireWideFloat(in[0]);
  Require(size_ > 0, "the size is {}, but must be positive", size_);
  if (in[0].has_rank()) ResolveAxis(1, in[0].rank());
  return {in[0].Like()};
}

Kernel ChannelWindowSum::Prepare(const Inputs& in, const Facts& out) const {
  const int64_t channels = in[0].shape()[1];
  const AxisFilter filter(1, channels, 1);
  for (int64_t channel = 0; channel < channels; ++channel) {
    const int64_t first = std::max<int64_t>(channel - (size_ - 1) / 2, 0);
    const int64_t end = std::min(channel + size_ / 2 + 1, channels);
    filter.taps()[channel] = {static_cast<uint32_t>(first), static_cast<uint32_t>(end - first)};
    filter.weights(channel)[0] = 1;
  }
  return FilterKernel(FilterKind::kScaledSum, in[0], {filter});
}

}  // namespace sanderling
