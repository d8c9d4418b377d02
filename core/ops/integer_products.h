// Matrix products and convolutions of int8 and uint8 operands.
#ifndef SANDERLING_OPS_INTEGER_PRODUCTS_H_
#define SANDERLING_OPS_INTEGER_PRODUCTS_H_

#include <cstdint>

#include "graph/builder.h"
#include "ops/window.h"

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
  // With this too, it is that float rounded, plus `y_zero`, saturated to the type of `y_zero`.
  Wire y_zero;
};

// NumPy's matmul. The optional operands may also have any shape that broadcasts.
Wire IntegerMatrixProduct(Builder& builder, IntegerOperands operands);

// With the layouts of Conv.
Wire IntegerConvolution(Builder& builder, IntegerOperands operands, const Window& window,
                        int64_t groups);

}  // namespace sanderling

#endif  // SANDERLING_OPS_INTEGER_PRODUCTS_H_
