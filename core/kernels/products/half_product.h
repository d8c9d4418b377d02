// Float32 activations times a row-major matrix of float16 or bfloat16, which is read where it lies.
#ifndef SANDERLING_KERNELS_PRODUCTS_HALF_PRODUCT_H_
#define SANDERLING_KERNELS_PRODUCTS_HALF_PRODUCT_H_

#include <cstddef>
#include <cstdint>

#include "kernels/products/gemm.h"
#include "tensor/element_type.h"

namespace sanderling {

size_t HalfProductScratchBytes(size_t rows, size_t depth);

// `gemm` lacks its B. The result has the bits that Multiply gives for the widened matrix.
void MultiplyByHalves(const Gemm& gemm, ElementType type, const uint16_t* b, float* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_HALF_PRODUCT_H_
