// Operators that read channels-first images of float32 or float64 between their pixels.
#ifndef SANDERLING_OPS_VISION_SAMPLING_H_
#define SANDERLING_OPS_VISION_SAMPLING_H_

#include <cstdint>

#include "graph/op.h"
#include "kernels/vision/sampling.h"
#include "ops/convolution/window.h"

namespace sanderling {

// Inputs: image, grid of the same type.
class GridSample final : public Op {
 public:
  GridSample(SampleFilter filter, SampleEdge edge, bool align_corners);

  const Sampler& sampler() const { return sampler_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Sampler sampler_;
};

// Inputs: theta, the sizes of an image.
class AffineGrid final : public Op {
 public:
  explicit AffineGrid(bool align_corners);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  bool align_corners_;
};

// What a deformable convolution multiplies its weights by: [images, channels * taps, positions...].
// Inputs: image, weights (for their sizes), offsets, bias (to be checked), mask (optional).
class DeformedWindows final : public Op {
 public:
  DeformedWindows(Window window, int64_t groups, int64_t offset_groups);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Window window_;
  int64_t groups_;
  int64_t offset_groups_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_VISION_SAMPLING_H_
