// The element-wise functions in WGSL, of the variables `a` and `b`.
#ifndef SANDERLING_GPU_KERNELS_FUNCTIONS_H_
#define SANDERLING_GPU_KERNELS_FUNCTIONS_H_

#include "kernels/elementwise/functions.h"
#include "tensor/element_type.h"

namespace sanderling::gpu {

// An expression, or null if there is none for this type. A predicate gives a WGSL bool. `$alpha`
// and
// `$beta` are the function's. An integer's divisor has been checked.
const char* Formula(UnaryKind kind, ElementType type);
const char* Formula(BinaryKind kind, ElementType type);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_FUNCTIONS_H_
