#ifndef SANDERLING_OPS_CONVOLUTION_COL2IM_H_
#define SANDERLING_OPS_CONVOLUTION_COL2IM_H_

#include "graph/op.h"

namespace sanderling {

// Inputs: columns [n, channels * block elements, blocks], image sizes, block sizes. Adds each block
// into its place in the image [n, channels, image sizes...], for the types that CombineRuns takes.
class Col2Im final : public Op {
 public:
  // Each list may be empty, for steps of 1 and no padding.
  Col2Im(Ints strides, Ints dilations, Ints pads);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  // How many places a block has along one axis of the image.
  Dim PlaceCount(size_t axis, Dim image_size, Dim block_size) const;

  Ints strides_;
  Ints dilations_;
  Ints pads_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_CONVOLUTION_COL2IM_H_
