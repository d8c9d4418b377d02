#ifndef SANDERLING_KERNELS_REDUCTION_ACCUMULATE_H_
#define SANDERLING_KERNELS_REDUCTION_ACCUMULATE_H_

#include "kernels/reduction/axis_view.h"
#include "tensor/element_type.h"

namespace sanderling {

struct Accumulation {
  bool multiplies = false;
  bool exclusive = false;  // Whether an element is left out of its own result.
  bool reverse = false;
  // Whether the elements and the sums are given by their logarithms. Only for float64.
  bool logarithmic = false;
};

// The running sums or products along each line, for numbers of 32 or 64 bits.
void Accumulate(Accumulation how, ElementType type, const AxisView& view, const void* in,
                void* out);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_ACCUMULATE_H_
