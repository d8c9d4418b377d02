// Matrix products and convolutions of int8 and uint8 operands.
#ifndef SANDERLING_OPS_INTEGER_PRODUCTS_H_
#define SANDERLING_OPS_INTEGER_PRODUCTS_H_

#include <cstddef>
#include <cstdint>

#include "graph/builder.h"
#include "kernels/integer/product.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/fused_steps.h"
#include "ops/packing.h"

namespace sanderling {

// All but the first two may be null. Those that belong to the weights or to the result have one
// element, or one for each column or output channel.
struct IntegerOperands {
  Wire x;
  Wire weights;
  Wire x_zero;
  Wire weight_zero;
  // The result is the int32 sum of `(x - x_zero) * (weights - weight_zero)`, plus `bias`.
  Wire bias;
  // With a scale, it is that sum as a float32, times `scale`, plus `shift`.
  Wire scale;
  Wire shift;
  // With this in place of a shift, it is that float rounded, plus `y_zero`, saturated to the type
  // of `y_zero`.
  Wire y_zero;
};

// A MatMulInteger or a ConvInteger, whose weights have known sizes. Its inputs are those of
// IntegerOperands. Its clamp also applies to a result that it quantises, before the rounding.
class IntegerProduct final : public FusingOp {
 public:
  enum Input : uint8_t {
    kX,
    kWeights,
    kXZero,
    kWeightZero,
    kBias,
    kScale,
    kShift,
    kYZero,
    kInputCount,
  };

  // `real` is the MatMul or the Conv that it stands for.
  explicit IntegerProduct(OpPtr real);

  const OpPtr& real() const { return real_; }
  // Null for a matrix product.
  const Conv* conv() const;

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

  // The parts of the kernel. A `filter` lacks the sizes of the input and the output, and this one
  // has the form of dot product that is exact for any weights.
  IntegerShape FilterFor(const Inputs& in) const;
  static Packing PackingFor(const IntegerShape& filter);
  Kernel OnPacked(IntegerShape filter, const Inputs& in, const Fact& result) const;

 private:
  FusingOp* Clone() const override { return new IntegerProduct(*this); }

  OpPtr real_;
};

// Each of these two is an IntegerProduct if the sizes of the weights are known, and is otherwise
// spelled out in wider types.

// NumPy's matmul. The optional operands may also have any shape that broadcasts.
Wire IntegerMatrixProduct(Builder& builder, IntegerOperands operands);

// With the layouts of Conv.
Wire IntegerConvolution(Builder& builder, IntegerOperands operands, const Window& window,
                        int64_t groups);

}  // namespace sanderling

#endif  // SANDERLING_OPS_INTEGER_PRODUCTS_H_
