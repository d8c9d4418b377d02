#include "ops/vision/crops.h"

#include <cstddef>

#include "ops/operands.h"

namespace sanderling {

CropAndResize::CropAndResize(CropOptions options)
    : Op("CropAndResize", {.parameters = InputSet(3)}), options_(options) {}

Facts CropAndResize::Infer(const Inputs& in) const {
  const Fact images = Ranked(in[0], 4, "the input");
  const Dim boxes = Ranked(in[1], 2, "the boxes").dim(0);
  RequireSizes(in[1], {boxes, 4}, "the boxes");
  RequireSizes(in[2], {boxes}, "batch_indices");
  RequireSizes(in[3], {2}, "crop_size");
  const Dims sizes = in[3].contents().value_or(Dims(2, Dim::Unknown()));
  return {Fact(images.type(), {boxes, images.dim(1), sizes[0], sizes[1]})};
}

Kernel CropAndResize::Prepare(const Inputs& in, const Facts& out) const {
  const Shape x = in[0].shape();
  const Shape y = out[0].shape();
  const CropJob job{options_,      x.Count(1, 2), x.Count(2, 3), x.Count(3, 4),
                    y.Count(0, 1), y.Count(2, 3), y.Count(3, 4)};
  return [job](const Call& call) {
    const int64_t batch = call.input(0).shape()[0];
    for (const int32_t image : call.input(2).span<int32_t>()) {
      Require(image >= 0 && image < batch, "a box is in image {}, but the batch has {}", image,
              batch);
    }
    SampleCrops(job, call.in<float>(0), call.in<float>(1), call.in<int32_t>(2), call.out<float>());
  };
}

}  // namespace sanderling
