#include "ops/vision/resize.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "ops/elementwise/cast.h"
#include "ops/float_operands.h"
#include "ops/movement/transpose.h"

namespace sanderling {
namespace {

enum Input : uint8_t { kX, kRegion, kScales, kSizes };

// The size of an output axis. `width` is as in ResizedAxis, and is known if the size is.
struct Target {
  Dim size;
  double width = 0;
};

bool IsGiven(const Fact& input) { return !input.is_none() && input.count() != 0; }

int64_t SizeFrom(double size) {
  Require(size <= kMaxElements, "an output axis would have {} elements", size);
  return static_cast<int64_t>(size);
}

Target Scaled(Dim size, float scale) {
  Require(scale > 0 && std::isfinite(scale), "a scale is {}, but must be positive", scale);
  // A scale with a short binary fraction is meant exactly, and can apply to a symbol.
  constexpr int64_t kDenominator = 256;
  const double numerator = double{scale} * kDenominator;
  const bool is_exact = numerator == std::floor(numerator) && numerator <= kMaxElements;
  if (size.is_integer()) {
    // Any other stands for a nearby number, as 0.7f for 0.7, which rounding the product restores.
    const double exact = double{scale} * static_cast<double>(size.value());
    const double width = is_exact || exact > kMaxElements ? exact : static_cast<float>(exact);
    return {SizeFrom(width), width};
  }
  if (!is_exact) return {Dim::Unknown()};
  const auto multiplier = static_cast<int64_t>(numerator);
  const int64_t common = std::min(multiplier & -multiplier, kDenominator);
  return {FloorDivide(size * (multiplier / common), kDenominator / common)};
}

// With `sizes` for the inputs `from`.
std::vector<Target> Sized(AspectPolicy policy, const Dims& from, const Dims& sizes) {
  std::vector<Target> targets;
  for (const Dim size : sizes) {
    Require(!size.is_integer() || size.value() >= 0, "the sizes {} have a negative one", sizes);
    targets.push_back({size, size.is_integer() ? static_cast<double>(size.value()) : 0});
  }
  if (policy == AspectPolicy::kStretch) return targets;
  if (!AllIntegers(from) || !AllIntegers(sizes)) return {sizes.size(), {Dim::Unknown()}};

  const auto length = [&](size_t i) { return static_cast<double>(from[i].value()); };
  size_t leader = 0;
  for (size_t i = 0; i < from.size(); ++i) {
    Require(from[i] != 0, "an empty input has no aspect ratio");
    const bool is_smaller = targets[i].width / length(i) < targets[leader].width / length(leader);
    if (is_smaller == (policy == AspectPolicy::kNotLarger)) leader = i;
  }
  const double leader_width = targets[leader].width;
  for (size_t i = 0; i < from.size(); ++i) {
    const double width = length(i) * leader_width / length(leader);
    targets[i] = {SizeFrom(width + 0.5), width};
  }
  return targets;
}

// The axes that the elements of the other inputs refer to.
Shape ListedAxes(const Ints& axes, size_t rank) {
  Shape listed;
  for (size_t i = 0; i < (axes.empty() ? rank : axes.size()); ++i) {
    const auto axis = static_cast<int64_t>(axes.empty() ? i : ResolveAxis(axes[i], rank));
    Require(std::ranges::find(listed, axis) == listed.end(), "axis {} is listed twice", axis);
    listed.push_back(axis);
  }
  return listed;
}

// For each of `axes`.
std::vector<Target> Targets(AspectPolicy policy, const Inputs& in, const Dims& dims,
                            const Shape& axes) {
  std::vector<Target> targets(axes.size(), {Dim::Unknown()});
  const bool has_scales = IsGiven(in[kScales]);
  const bool has_sizes = IsGiven(in[kSizes]);
  if (has_scales == has_sizes) {
    // One of the two may yet turn out to be empty.
    const bool is_open = has_scales && !(in[kScales].is_concrete() && in[kSizes].is_concrete());
    Require(is_open || axes.empty(), "exactly one of the scales and the sizes must be given");
    return targets;
  }
  const Fact& given = in[has_scales ? kScales : kSizes];
  Require(MayEqual(given.count(), std::ssize(axes)), "there are {} {} for {} axes", given.count(),
          has_scales ? "scales" : "sizes", axes.size());
  Dims from;
  for (const int64_t axis : axes) from.push_back(dims[axis]);
  if (const std::optional<Dims> sizes = given.contents()) return Sized(policy, from, *sizes);
  if (const Tensor* scales = given.constant()) {
    for (size_t i = 0; i < axes.size(); ++i) {
      targets[i] = Scaled(from[i], static_cast<float>(scales->NumberAt(i)));
    }
  }
  return targets;
}

// Cropping may add the extrapolation value.
bool OnlyCopies(const Interpolation& how) {
  return how.mode == InterpolationMode::kNearest && how.coordinates != Coordinates::kCropAndResize;
}

}  // namespace

Resize::Resize(ResizeOptions options)
    : Op("Resize", {.parameters = InputSet(kRegion, kScales, kSizes),
                    .selects = OnlyCopies(options.interpolation) ? InputSet(0) : 0,
                    .aligned = InputSet(0),
                    .sums = true}),
      options_(std::move(options)) {}

Facts Resize::Infer(const Inputs& in) const {
  const Fact& x = in[kX];
  if (options_.interpolation.mode != InterpolationMode::kNearest) RequireWideFloat(x);
  if (!x.has_rank()) return {x.Like()};
  const Shape axes = ListedAxes(options_.axes, x.rank());
  if (options_.interpolation.coordinates == Coordinates::kCropAndResize && IsGiven(in[kRegion])) {
    Require(MayEqual(in[kRegion].count(), 2 * std::ssize(axes)),
            "the region of interest needs a start and an end for each of {} axes", axes.size());
  }
  Dims dims = x.dims();
  const std::vector<Target> targets = Targets(options_.aspect_policy, in, dims, axes);
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim size = targets[i].size;
    Require(dims[axes[i]] != 0 || MayEqual(size, 0), "the empty axis {} cannot grow", axes[i]);
    dims[axes[i]] = size;
  }
  return {Fact(x.type(), std::move(dims))};
}

std::vector<AxisFilter> Resize::Filters(const Inputs& in) const {
  const Fact& x = in[kX];
  const Interpolation& how = options_.interpolation;
  const bool crops = how.coordinates == Coordinates::kCropAndResize;
  const Shape axes = ListedAxes(options_.axes, x.rank());
  const std::vector<Target> targets = Targets(options_.aspect_policy, in, x.dims(), axes);

  std::vector<AxisFilter> filters;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const size_t i = std::ranges::find(axes, static_cast<int64_t>(axis)) - axes.begin();
    if (i == axes.size()) continue;
    ResizedAxis resized{x.dims()[axis].value(), targets[i].size.value(), targets[i].width};
    if (crops && IsGiven(in[kRegion])) {
      resized.start = in[kRegion].constant()->NumberAt(i);
      resized.end = in[kRegion].constant()->NumberAt(axes.size() + i);
    }
    if (resized.width != static_cast<double>(resized.inputs) || resized.start != 0 ||
        resized.end != 1) {
      filters.push_back(Interpolate(how, axis, resized));
    }
  }
  return filters;
}

Kernel Resize::Prepare(const Inputs& in, const Facts& out) const {
  const Fact& x = in[kX];
  const Interpolation& how = options_.interpolation;
  const bool extrapolates =
      how.coordinates == Coordinates::kCropAndResize && x.type() != ElementType::kString;
  return FilterKernel(
      how.mode == InterpolationMode::kNearest ? FilterKind::kCopy : FilterKind::kWeightedSum, x,
      Filters(in),
      extrapolates ? Convert(Tensor::Scalar(options_.extrapolation_value), x.type()) : Tensor());
}

Cost Resize::Count(const Inputs& in, const Facts& out) const {
  // As for an image: 2 or 4 taps along each of two axes.
  const InterpolationMode mode = options_.interpolation.mode;
  if (mode == InterpolationMode::kNearest) return {};
  return {out[0].count() * (mode == InterpolationMode::kLinear ? 4 : 8)};
}

std::optional<Commuted> Resize::Commute(const Inputs& /*in*/, const Shape& permutation) const {
  ResizeOptions options = options_;
  const Shape axes = ListedAxes(options_.axes, permutation.size());
  options.axes = AxesBefore(permutation, Ints(axes.begin(), axes.end()));
  return Commuted{MakeOp<Resize>(options)};
}

}  // namespace sanderling
