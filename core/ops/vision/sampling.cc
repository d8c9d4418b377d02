#include "ops/vision/sampling.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "ops/operands.h"

namespace sanderling {
namespace {

std::span<const Dim> Spatial(const Fact& image) {
  Require(image.rank() >= 3 && image.rank() <= kMaxSampledAxes + 2,
          "an image must have 3 to {} axes, not {}", kMaxSampledAxes + 2, image.rank());
  return std::span(image.dims()).subspan(2);
}

Dims WithSpatial(Dim images, Dim channels, std::span<const Dim> spatial) {
  Dims dims{images, channels};
  for (const Dim size : spatial) dims.push_back(size);
  return dims;
}

Sampler Over(const Shape& image, Sampler sampler) {
  sampler.images = image[0];
  sampler.channels = image[1];
  sampler.rank = image.size() - 2;
  for (size_t axis = 0; axis < sampler.rank; ++axis) {
    sampler.sizes[axis] = static_cast<int32_t>(image[axis + 2]);
  }
  return sampler;
}

void RequirePixels(const Fact& image) {
  for (const Dim size : Spatial(image)) Require(size != 0, "the image has no pixels to sample");
}

}  // namespace

GridSample::GridSample(SampleFilter filter, SampleEdge edge, bool align_corners)
    : Op("GridSample"), sampler_{filter, edge, align_corners} {}

Facts GridSample::Infer(const Inputs& in) const {
  if (!in[0].has_rank() && !in[1].has_rank()) return {Fact::Unranked(in[0].type())};
  const size_t rank = in[in[0].has_rank() ? 0 : 1].rank();
  const Fact image = Ranked(in[0], rank, "the image");
  const Fact grid = Ranked(in[1], rank, "the grid");
  RequirePixels(image);
  Dims sizes = grid.dims();
  sizes.front() = image.dim(0);
  sizes.back() = std::ssize(sizes) - 2;
  RequireSizes(grid, sizes, "the grid");
  return {Fact(image.type(), WithSpatial(Unify(image.dim(0), grid.dim(0)), image.dim(1),
                                         std::span(sizes).subspan(1, rank - 2)))};
}

Kernel GridSample::Prepare(const Inputs& in, const Facts& out) const {
  const Sampler sampler = Over(in[0].shape(), sampler_);
  return Kernel([sampler, points = out[0].shape().Count(2)](const Call& call) {
           WithFloatType(call.input(0).type(), [&]<class T>() {
             SampleGrid(sampler, call.in<T>(0), call.in<T>(1), points, call.out<T>(),
                        call.scratch());
           });
         })
      .WithScratch(SamplerScratchBytes(sampler));
}

AffineGrid::AffineGrid(bool align_corners)
    : Op("AffineGrid", {.parameters = InputSet(1)}), align_corners_(align_corners) {}

Facts AffineGrid::Infer(const Inputs& in) const {
  const Dim rank = Ranked(in[1], 1, "size").dim(0);
  if (!rank.is_integer()) return {Fact::Unranked(in[0].type())};
  Require(rank == 4 || rank == 5, "size must have 4 or 5 elements, not {}", rank);
  Dims sizes = in[1].contents().value_or(Dims(rank.value(), Dim::Unknown()));
  RequireSizes(in[0], {sizes[0], rank - 2, rank - 1}, "theta");
  sizes.erase(sizes.begin() + 1);
  sizes.push_back(rank - 2);
  return {Fact(in[0].type(), sizes)};
}

Kernel AffineGrid::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const Shape image(in[1].constant()->ToInts());
  return [sampler = Over(image, {.align_corners = align_corners_})](const Call& call) {
    WithFloatType(call.input(0).type(),
                  [&]<class T>() { FillAffineGrid(sampler, call.in<T>(0), call.out<T>()); });
  };
}

DeformedWindows::DeformedWindows(Window window, int64_t groups, int64_t offset_groups)
    : Op("DeformedWindows"),
      window_(std::move(window)),
      groups_(groups),
      offset_groups_(offset_groups) {}

Facts DeformedWindows::Infer(const Inputs& in) const {
  Require(groups_ > 0 && offset_groups_ > 0, "group and offset_group must be positive");
  if (!in[0].has_rank() && !in[1].has_rank()) return {Fact::Unranked(in[0].type())};
  const size_t rank = in[in[0].has_rank() ? 0 : 1].rank();
  const Fact image = Ranked(in[0], rank, "the image");
  const Fact weights = Ranked(in[1], rank, "the weights");
  RequirePixels(image);
  const Dim channels = image.dim(1);
  Require(MayEqual(weights.dim(1) * groups_, channels),
          "the input has {} channels but the weights expect {}", channels,
          weights.dim(1) * groups_);
  Require(MayEqual(weights.dim(0) / groups_ * groups_, weights.dim(0)) &&
              MayEqual(channels / offset_groups_ * offset_groups_, channels),
          "the channels do not divide into their groups");
  const Dims positions = window_.OutputSizes(Spatial(image), Spatial(weights));
  const Dim taps = Product(Spatial(weights));
  RequireSizes(in[2],
               WithSpatial(image.dim(0), taps * offset_groups_ * std::ssize(positions), positions),
               "the offsets");
  RequireSizes(in[3], {weights.dim(0)}, "the bias");
  RequireSizes(in[4], WithSpatial(image.dim(0), taps * offset_groups_, positions), "the mask");
  return {Fact(image.type(), WithSpatial(image.dim(0), channels * taps, positions))};
}

Kernel DeformedWindows::Prepare(const Inputs& in, const Facts& /*out*/) const {
  // Each group of channels that shares offsets is an image of its own.
  Sampler sampler = Over(in[0].shape(), {});
  sampler.images *= offset_groups_;
  sampler.channels /= offset_groups_;
  const WindowGeometry window = window_.Resolve(Spatial(in[0]), Spatial(in[1]));
  return Kernel([sampler, window](const Call& call) {
           WithFloatType(call.input(0).type(), [&]<class T>() {
             SampleWindows(sampler, window, call.in<T>(0), call.in<T>(2), call.in<T>(4),
                           call.out<T>(), call.scratch());
           });
         })
      .WithScratch(SamplerScratchBytes(sampler));
}

}  // namespace sanderling
