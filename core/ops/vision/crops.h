#ifndef SANDERLING_OPS_VISION_CROPS_H_
#define SANDERLING_OPS_VISION_CROPS_H_

#include "graph/op.h"
#include "kernels/vision/crops.h"

namespace sanderling {

// Inputs: channels-first float32 images, boxes, the int32 image of each box, and the two sizes of a
// crop.
class CropAndResize final : public Op {
 public:
  explicit CropAndResize(CropOptions options);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  CropOptions options_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_VISION_CROPS_H_
