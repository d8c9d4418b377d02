#ifndef SANDERLING_OPS_PRODUCTS_MATMUL_H_
#define SANDERLING_OPS_PRODUCTS_MATMUL_H_

#include <cstdint>
#include <tuple>

#include "graph/builder.h"
#include "ops/elementwise/fused_steps.h"

namespace sanderling {

// NumPy's matmul of inputs 0 and 1, which are float32, float64 or 32- or 64-bit integers. Input 2
// is an optional float32 bias: a vector with one element for each column.
class MatMul final : public FusingOp {
 public:
  // With `transposed_b`, the last two axes of input 1 are the columns and then the depth.
  explicit MatMul(bool transposed_b);
  static constexpr std::tuple kDefaults{false};

  bool transposed_b() const { return transposed_b_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<size_t> OutputChannelAxis(const Fact& weights) const override;

 private:
  FusingOp* Clone() const override { return new MatMul(*this); }

  bool transposed_b_;
};

// The product of `a` and `b` in any numeric type: those that MatMul lacks are widened and narrowed.
Wire MatrixProduct(Builder& builder, Wire a, Wire b);

}  // namespace sanderling

#endif  // SANDERLING_OPS_PRODUCTS_MATMUL_H_
