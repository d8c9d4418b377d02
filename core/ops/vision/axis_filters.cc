#include "ops/vision/axis_filters.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "ops/elementwise/cast.h"

namespace sanderling {
namespace {

// For an axis that lies between two filtered ones.
AxisFilter Unfiltered(size_t axis, size_t size) {
  const AxisFilter filter(axis, size, 1);
  for (uint32_t position = 0; position < size; ++position) {
    filter.taps()[position] = {position, 1};
    filter.weights(position)[0] = 1;
  }
  return filter;
}

}  // namespace

AxisFilter::AxisFilter(size_t axis, size_t outputs, size_t weights_per_output, size_t dilation)
    : axis_(axis),
      dilation_(dilation),
      taps_(Tensor::Zeros(ElementType::kUint32, {static_cast<int64_t>(outputs), 2})),
      weights_(Tensor::Zeros(ElementType::kFloat64, {static_cast<int64_t>(outputs),
                                                     static_cast<int64_t>(weights_per_output)})) {}

std::span<double> AxisFilter::weights(size_t output) const {
  const auto count = static_cast<size_t>(weights_.shape()[1]);
  return weights_.span<double>().subspan(output * count, count);
}

FilterAxis AxisFilter::Finish(ElementType type) {
  if (type == ElementType::kFloat32) weights_ = Convert(weights_, type);
  return {.outputs = taps().size(),
          .dilation = dilation_,
          .taps = taps().data(),
          .weights = weights_.data(),
          .weights_per_output = static_cast<size_t>(weights_.shape()[1]),
          .has_gaps = std::ranges::any_of(taps(), [](Taps taps) { return taps.count == 0; })};
}

Kernel FilterKernel(FilterKind kind, const Fact& x, const std::vector<AxisFilter>& filters,
                    const Tensor& fill) {
  if (filters.empty()) return Kernel::View();
  const Shape input = x.shape();
  Shape output = input;
  std::vector<AxisFilter> tables;
  for (const AxisFilter& filter : filters) {
    while (!tables.empty() && tables.back().axis() + 1 < filter.axis()) {
      const size_t axis = tables.back().axis() + 1;
      tables.push_back(Unfiltered(axis, input.Count(axis, axis + 1)));
    }
    tables.push_back(filter);
    output[filter.axis()] = std::ssize(filter.taps());
  }

  const size_t width = ByteWidth(x.type());
  SeparableFilter filter{.kind = kind,
                         .type = x.type(),
                         .width = width,
                         .planes = input.Count(0, filters[0].axis()),
                         .plane_bytes = CheckedBytes({input.Count(filters[0].axis()), width})};
  if (fill.count() == 1) std::copy_n(fill.data(), width, filter.fill.begin());
  uint64_t scratch_bytes = 0;
  for (AxisFilter& table : tables) {
    FilterAxis& axis = filter.axes[filter.axis_count++];
    axis = table.Finish(x.type());
    axis.input_step_bytes = CheckedBytes({input.Count(table.axis() + 1), width});
    axis.output_step_bytes = CheckedBytes({output.Count(table.axis() + 1), width});
    if (kind != FilterKind::kCopy && &table != &tables.back()) {
      scratch_bytes += axis.input_step_bytes;
    }
  }
  filter.scratch_bytes_per_thread =
      CheckedBytes({RoundUp<uint64_t>(scratch_bytes, Buffer::kAlignment)});

  return Kernel([filter, tables = std::move(tables)](const Call& call) {
           ApplyFilter(filter, call.in(0), call.out(), call.scratch());
           if (filter.type == ElementType::kString) call.output(0).AdoptStrings();
         })
      .WithScratch(CheckedBytes({filter.scratch_bytes_per_thread, ThreadCount()}));
}

}  // namespace sanderling
