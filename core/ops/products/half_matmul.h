#ifndef SANDERLING_OPS_PRODUCTS_HALF_MATMUL_H_
#define SANDERLING_OPS_PRODUCTS_HALF_MATMUL_H_

#include "graph/builder.h"
#include "ops/elementwise/fused_steps.h"

namespace sanderling {

// A MatMul of float32 by a matrix of float16 or bfloat16, which stays that small in memory.
class HalfMatMul final : public FusingOp {
 public:
  HalfMatMul();

  // Whether `weights` are such a matrix, and large enough for their memory to matter.
  static bool Suits(const Fact& weights);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  FusingOp* Clone() const override { return new HalfMatMul(*this); }
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_PRODUCTS_HALF_MATMUL_H_
