#include "ops/movement/slice.h"

#include <algorithm>

#include "base/limits.h"
#include "ops/movement/copy_kernels.h"
#include "ops/movement/transpose.h"
#include "ops/shapes/contents.h"

namespace sanderling {

namespace {

constexpr size_t kStepsInput = 4;

// `bound` counted from the front of an axis of `size`, and clamped to [low, high].
Dim ClampBound(Dim bound, Dim size, Dim low, Dim high) {
  if (bound.is_integer() && bound.value() >= kMaxElements) return high;
  if (bound.is_integer() && bound.value() < -kMaxElements) return Min(low, high);
  if (IsNonNegative(bound)) return Min(bound, high);
  if (!IsNonNegative(-1 - bound)) return Dim::Unknown();
  const Dim from_front = Max(bound + size, low);
  return high == size ? from_front : Min(from_front, high);
}

AxisRange RangeOf(Dim size, Dim start, Dim end, Dim step) {
  if (!step.is_integer()) return {Dim::Unknown(), step, Dim::Unknown()};
  Require(step != 0, "a step is 0");
  // A step past any size takes one element, just as that size does, but could overflow.
  const int64_t stride = std::clamp(step.value(), -kMaxElements, kMaxElements);
  if (stride > 0) {
    const Dim first = ClampBound(start, size, 0, size);
    const Dim length = ClampBound(end, size, 0, size) - first;
    return {first, stride, CeilDivide(first == 0 ? length : Max(length, 0), stride)};
  }
  const Dim first = ClampBound(start, size, 0, size - 1);
  const Dim length = first - ClampBound(end, size, -1, size - 1);
  return {first, stride, CeilDivide(Max(length, 0), -stride)};
}

Dims OnePerAxis(const Fact& list, std::string_view name, size_t count) {
  if (list.is_none()) return Dims(count, 1);
  const std::optional<Dims> values = ListedDims(list);
  if (!values) return Dims(count, Dim::Unknown());
  Require(values->size() == count, "there are {} {} for {} axes", values->size(), name, count);
  return *values;
}

}  // namespace

Slice::Slice()
    : Op("Slice", {.parameters = InputSet(1, 2, kAxesInput, kStepsInput),
                   .selects = InputSet(0),
                   .aligned = InputSet(0)}) {}

std::optional<Ints> Slice::Axes(const Inputs& in) {
  const std::optional<Dims> starts = ListedDims(in[1]);
  if (!in[0].has_rank() || (!starts && !in.has(kAxesInput))) return std::nullopt;
  return ListedAxes(in[kAxesInput], in[0].rank(), starts ? starts->size() : 0);
}

std::optional<std::vector<AxisRange>> Slice::Ranges(const Inputs& in) {
  const std::optional<Ints> axes = Axes(in);
  if (!axes) return std::nullopt;
  const Dims starts = OnePerAxis(in[1], "starts", axes->size());
  const Dims ends = OnePerAxis(in[2], "ends", axes->size());
  const Dims steps = OnePerAxis(in[kStepsInput], "steps", axes->size());

  std::vector<AxisRange> ranges(in[0].rank());
  for (size_t axis = 0; axis < ranges.size(); ++axis) ranges[axis] = {0, 1, in[0].dims()[axis]};
  for (size_t i = 0; i < axes->size(); ++i) {
    AxisRange& range = ranges[(*axes)[i]];
    range = RangeOf(range.size, starts[i], ends[i], steps[i]);
  }
  return ranges;
}

Facts Slice::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  if (!data.has_rank()) return {data.Like()};
  const auto ranges = Ranges(in);
  if (!ranges) return {Fact::OfRank(data.type(), data.rank())};
  Dims dims;
  for (const AxisRange& range : *ranges) dims.push_back(range.size);
  return CarryContents(*this, in, {Fact(data.type(), std::move(dims))});
}

Kernel Slice::Prepare(const Inputs& in, const Facts& out) const {
  const std::vector<AxisRange> ranges = *Ranges(in);
  Shape strides = in[0].shape().Strides();
  int64_t offset = 0;
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    offset += ranges[axis].start.value() * strides[axis];
    strides[axis] *= ranges[axis].step.value();
  }
  return ReadBox(in[0].type(), out[0].shape(), {strides, offset});
}

std::optional<Commuted> Slice::Commute(const Inputs& in, const Shape& permutation) const {
  const std::optional<Ints> axes = Axes(in);
  if (!axes) return std::nullopt;
  return Commuted{.axes_input = kAxesInput, .axes = AxesBefore(permutation, *axes)};
}

Wire Sliced(Builder& builder, Wire x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  Wires inputs = {x};
  for (const int64_t value : {start, end, axis, step}) {
    inputs.push_back(builder.Constant(Ints{value}));
  }
  return builder.Add<Slice>(inputs);
}

Wire Sliced(Builder& builder, Wire x, int64_t axis, Wire start, Wire end) {
  return builder.Add<Slice>({x, start, end, builder.Constant(Ints{axis})});
}

}  // namespace sanderling
