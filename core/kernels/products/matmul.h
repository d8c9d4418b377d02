// Batches of matrix products on operands as they come, in every type that MatMul has.
#ifndef SANDERLING_KERNELS_PRODUCTS_MATMUL_H_
#define SANDERLING_KERNELS_PRODUCTS_MATMUL_H_

#include <cstddef>
#include <span>

#include "kernels/elementwise/epilogue.h"
#include "tensor/element_type.h"

namespace sanderling {

// Which matrix of A and which of B make one of C.
struct MatrixPair {
  size_t a;
  size_t b;
};

// Of contiguous row-major matrices.
struct MatMulShape {
  size_t rows;
  size_t depth;
  size_t columns;
  bool transposed_b;
};

size_t MatMulScratchBytes(const MatMulShape& shape, size_t batch);

// `bias` may be null.
void MatMulFloat32(const MatMulShape& shape, std::span<const MatrixPair> batch, const float* a,
                   const float* b, const float* bias, const Epilogue& epilogue, float* c,
                   float* scratch);

// For float64, and for integers of 32 or 64 bits, which wrap around.
void MatMulPlain(const MatMulShape& shape, std::span<const MatrixPair> batch, ElementType type,
                 const std::byte* a, const std::byte* b, std::byte* c);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_MATMUL_H_
