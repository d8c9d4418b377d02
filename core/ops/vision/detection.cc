#include "ops/vision/detection.h"

#include <algorithm>
#include <cstddef>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/products/gemm.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

// Detectors use 2 to 4. The work grows with its square.
constexpr int64_t kMaxSamplingRatio = 256;

// Exporters write an empty tensor for a setting that they leave out.
template <class T>
const T* Setting(const Call& call, size_t input) {
  return call.has(input) && call.input(input).count() > 0 ? call.in<T>(input) : nullptr;
}

void Suppress(const Call& call, bool centered) {
  const Shape& shape = call.input(1).shape();
  const size_t lanes = shape[2] > 0 ? shape.Count(0, 2) : 0;
  const size_t classes = shape[1];
  const size_t boxes = shape[2];
  const auto* most = Setting<int64_t>(call, 2);
  const auto* limit = Setting<float>(call, 3);
  const Suppression rule{
      centered, static_cast<size_t>(most != nullptr ? std::clamp<int64_t>(*most, 0, shape[2]) : 0),
      limit != nullptr ? *limit : 0, Setting<float>(call, 4)};
  Require(rule.overlap_limit >= 0 && rule.overlap_limit <= 1,
          "iou_threshold must be from 0 to 1, not {}", rule.overlap_limit);
  auto* counts = call.scratch<uint32_t>();
  uint32_t* picks = counts + lanes;
  ParallelFor(lanes, ItemCost({boxes, 16}), [&](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t lane = begin; lane < end; ++lane) {
      counts[lane] = PickBoxes(rule, call.in<float>(0) + lane / classes * boxes * 4,
                               call.in<float>(1) + lane * boxes, boxes, picks + lane * boxes);
    }
  });
  int64_t total = 0;
  for (size_t lane = 0; lane < lanes; ++lane) total += counts[lane];
  auto* row = call.Allocate(0, ElementType::kInt64, {total, 3}).data<uint64_t>();
  for (size_t lane = 0; lane < lanes; ++lane) {
    for (size_t i = 0; i < counts[lane]; ++i) {
      *row++ = lane / classes;
      *row++ = lane % classes;
      *row++ = picks[lane * boxes + i];
    }
  }
}

}  // namespace

PoolOverRegions::PoolOverRegions(RegionOptions options, int64_t rows, int64_t columns)
    : Op("PoolOverRegions"), options_(options), rows_(rows), columns_(columns) {}

Facts PoolOverRegions::Infer(const Inputs& in) const {
  Require(rows_ > 0 && columns_ > 0, "a region cannot be pooled to {} by {}", rows_, columns_);
  Require(options_.sampling_ratio >= 0 && options_.sampling_ratio <= kMaxSamplingRatio,
          "sampling_ratio must be from 0 to {}, not {}", kMaxSamplingRatio,
          options_.sampling_ratio);
  const Fact images = Ranked(in[0], 4, "the input");
  Require(images.dim(2) != 0 && images.dim(3) != 0, "the image has no pixels to pool");
  const Dim regions = Ranked(in[1], 2, "the regions").dim(0);
  RequireSizes(in[1], {regions, in.has(2) ? 4 : 5}, "the regions");
  RequireSizes(in[2], {regions}, "batch_indices");
  return {Fact(images.type(), {regions, images.dim(1), rows_, columns_})};
}

Kernel PoolOverRegions::Prepare(const Inputs& in, const Facts& out) const {
  const Shape images = in[0].shape();
  const Shape pooled = out[0].shape();
  const RegionJob job{options_,           images.Count(0, 1), images.Count(1, 2),
                      images.Count(2, 3), images.Count(3, 4), pooled.Count(0, 1),
                      pooled.Count(2, 3), pooled.Count(3, 4)};
  return Kernel([job](const Call& call) {
           WithFloatType(call.input(0).type(), [&]<class T>() {
             PoolRegions(job, call.in<T>(0), call.in<T>(1), call.in<int64_t>(2), call.out<T>(),
                         call.scratch());
           });
         })
      .WithScratch(RegionScratchBytes(job));
}

NonMaxSuppression::NonMaxSuppression(bool centered)
    : Op("NonMaxSuppression"), centered_(centered) {}

Facts NonMaxSuppression::Infer(const Inputs& in) const {
  const Fact scores = Ranked(in[1], 3, "the scores");
  RequireSizes(in[0], {scores.dim(0), scores.dim(2), 4}, "the boxes");
  return {Fact(ElementType::kInt64, {Dim::Unknown(), 3})};
}

Kernel NonMaxSuppression::Prepare(const Inputs& in, const Facts& /*out*/) const {
  return Kernel([this](const Call& call) { Suppress(call, centered_); })
      .WithScratch(CheckedBytes({2, in[1].shape().Count(), sizeof(uint32_t)}));
}

}  // namespace sanderling
