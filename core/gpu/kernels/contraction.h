// The bare products that all others are expanded to.
#ifndef SANDERLING_GPU_KERNELS_CONTRACTION_H_
#define SANDERLING_GPU_KERNELS_CONTRACTION_H_

#include <cstddef>
#include <string_view>
#include <tuple>
#include <utility>

#include "gpu/rows.h"
#include "ops/convolution/conv.h"
#include "ops/products/expert_matmul.h"

namespace sanderling::gpu {

// From ONNX's layout of a convolution's weights to that of DriveConvolution.
Shape TapsFirst(const Convolution& conv, size_t rank);

// The sums of a MatMul or a Convolution of two float32 operands, as `type`. A product with one
// matrix may have a third input like the first. Each row is then divided by the root of that one's
// mean square, plus `epsilon`.
class Contraction final : public ShaderOnlyOp {
 public:
  Contraction(std::string_view name, OpPtr real, ElementType type, float epsilon)
      : ShaderOnlyOp(name), real_(std::move(real)), type_(type), epsilon_(epsilon) {}
  static constexpr std::tuple kDefaults{std::ignore, std::ignore, std::ignore, 0.0f};

  const OpPtr& real() const { return real_; }
  const Convolution* conv() const { return dynamic_cast<const Convolution*>(real_.get()); }
  float epsilon() const { return epsilon_; }

  // Calls `use` with the operands as the real operator has them.
  void WithRealOperands(const Inputs& in, FunctionRef<void(const Inputs&)> use) const;

  Facts Infer(const Inputs& in) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  OpPtr real_;
  ElementType type_;
  float epsilon_;
};

// An ExpertMatMul of x, float32 weights with a row for each column of each expert, and the choices.
class ExpertSums final : public ShaderOnlyOp {
 public:
  explicit ExpertSums(const ExpertFormat& format) : ShaderOnlyOp("ExpertMatMul"), format_(format) {}

  Facts Infer(const Inputs& in) const override {
    return ExpertMatMul::InferFor(format_, /*has_floats=*/true, in);
  }
  Cost Count(const Inputs& in, const Facts& out) const override {
    return {out[0].count() * in[0].dim(-1)};
  }

 private:
  ExpertFormat format_;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_CONTRACTION_H_
