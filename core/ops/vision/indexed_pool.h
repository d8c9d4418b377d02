// Max pooling that tells where each maximum was, and its inverse. Their indices count the elements
// of a channels-first tensor, so these two work in that layout.
#ifndef SANDERLING_OPS_VISION_INDEXED_POOL_H_
#define SANDERLING_OPS_VISION_INDEXED_POOL_H_

#include "graph/op.h"
#include "ops/convolution/window.h"

namespace sanderling {

// Of float32 or float64. Outputs: the maxima and their indices.
class IndexedMaxPool final : public Op {
 public:
  IndexedMaxPool(Window window, bool column_major);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Window window_;
  bool column_major_;
};

// Inputs: the values and their indices. The output is the smallest that `window` pools to the shape
// of the values.
class MaxUnpool final : public Op {
 public:
  explicit MaxUnpool(Window window);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Window window_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_VISION_INDEXED_POOL_H_
