// The product of gemm.h for an A that is mostly zeros, as after a Relu.
#ifndef SANDERLING_KERNELS_PRODUCTS_SPARSE_ROWS_H_
#define SANDERLING_KERNELS_PRODUCTS_SPARSE_ROWS_H_

#include "kernels/products/gemm.h"

namespace sanderling {

// Whether skipping the zeros of A would pay, to judge by a sample of it.
bool HasSparseRows(const Gemm& gemm);

// Sums the other terms as Multiply does, on the calling thread. The columns are whole panels.
void MultiplySparseRows(const Gemm& gemm);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_SPARSE_ROWS_H_
