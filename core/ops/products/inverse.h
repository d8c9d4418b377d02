#ifndef SANDERLING_OPS_PRODUCTS_INVERSE_H_
#define SANDERLING_OPS_PRODUCTS_INVERSE_H_

#include "graph/op.h"

namespace sanderling {

// Of the float64 matrices in the last two axes.
class MatrixInverse final : public Op {
 public:
  MatrixInverse();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_PRODUCTS_INVERSE_H_
