#ifndef SANDERLING_OPS_PRODUCTS_EXPERT_MATMUL_H_
#define SANDERLING_OPS_PRODUCTS_EXPERT_MATMUL_H_

#include <cstdint>

#include "graph/op.h"
#include "kernels/products/expert_product.h"
#include "ops/packing.h"

namespace sanderling {

// A projection in a mixture of experts. The choices are int64 [tokens, chosen], x is float32
// [tokens, chosen or 1, depth], and the result is [tokens, chosen, columns]. The weights, with
// their scales and zero points if they are quantised, are those of BlockWeights for each expert in
// turn.
class ExpertMatMul final : public Op {
 public:
  enum Input : uint8_t { kX, kWeights, kChoices, kScales, kZeroPoints };

  ExpertMatMul(const ExpertFormat& format, Rounding rounding);

  const ExpertFormat& format() const { return format_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

  // What Infer gives. With `has_floats` the weights are float32, whatever the format says.
  static Facts InferFor(const ExpertFormat& format, bool has_floats, const Inputs& in);

  // The parts of the kernel.
  Packing packing() const;
  Kernel OnPacked(const Inputs& in) const;

 private:
  ExpertFormat format_;
  Rounding rounding_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_PRODUCTS_EXPERT_MATMUL_H_
