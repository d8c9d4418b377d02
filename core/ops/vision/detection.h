#ifndef SANDERLING_OPS_VISION_DETECTION_H_
#define SANDERLING_OPS_VISION_DETECTION_H_

#include <cstdint>

#include "graph/op.h"
#include "kernels/vision/detection.h"

namespace sanderling {

// Inputs: channels-first images of float32 or float64, regions, and for the aligned kinds the image
// of each region.
class PoolOverRegions final : public Op {
 public:
  PoolOverRegions(RegionOptions options, int64_t rows, int64_t columns);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  RegionOptions options_;
  int64_t rows_;
  int64_t columns_;
};

// Inputs: boxes, scores, and optionally the most picks for a class, the limit of overlap and the
// floor of scores.
class NonMaxSuppression final : public Op {
 public:
  explicit NonMaxSuppression(bool centered);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  bool centered_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_VISION_DETECTION_H_
