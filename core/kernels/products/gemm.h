// The float32 matrix product C = A B. Every element is summed in the order of the depth, so results
// do not depend on how the work is cut into tiles or shared among threads.
#ifndef SANDERLING_KERNELS_PRODUCTS_GEMM_H_
#define SANDERLING_KERNELS_PRODUCTS_GEMM_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "kernels/elementwise/epilogue.h"
#include "kernels/simd/registers.h"

namespace sanderling {

// B is read in panels of this many columns.
inline constexpr size_t kPanelColumns = 8;

// The elements of A that are tested for zero at once.
inline constexpr size_t kTermGroup = 8;

// Where the elements of B are: (k, n) is at
// `data[n / kPanelColumns * panel_step + k * depth_step + n % kPanelColumns]`.
struct Panels {
  // As PackPanels leaves them, which is the fastest to read.
  static Panels Packed(const float* data, size_t depth) {
    return {data, kPanelColumns, depth * kPanelColumns};
  }
  // A row-major matrix where it lies, which is better if it is small or A has few rows.
  static Panels InPlace(const float* data, size_t stride) { return {data, stride, kPanelColumns}; }

  const float* data;
  size_t depth_step;
  size_t panel_step;
};

// The floats that a packed B takes. Columns from a multiple of kPanelColumns on are a packed B too.
inline size_t PackedSize(size_t depth, size_t columns) {
  return (columns + kPanelColumns - 1) / kPanelColumns * kPanelColumns * depth;
}

// Packs the B whose element (k, n) is `b[k * stride + n]`.
void PackPanels(const float* b, size_t stride, size_t depth, size_t columns, float* packed);
// Packs the B whose element (k, n) is `b[n * stride + k]`.
void PackTransposedPanels(const float* b, size_t stride, size_t depth, size_t columns,
                          float* packed);
// Packs the first panel alone, one float at a time, from `b[k * depth_step + n * column_step]`.
void PackStridedPanel(const float* b, size_t depth_step, size_t column_step, size_t depth,
                      size_t columns, float* panel);

// Strides and offsets count floats. Up to kPanelColumns floats past the end of a row of A, B or C,
// or of the bias, may be read.
struct Gemm {
  size_t rows;
  size_t depth;
  size_t columns;

  const float* a;
  size_t a_stride;
  Panels b;
  float* c;
  size_t c_stride;

  const float* bias = nullptr;  // One for each column.
  bool accumulate = false;      // Adds to C, in place of a bias.

  const Epilogue* epilogue = nullptr;
  // Where C starts in the result that the epilogue describes.
  size_t first_row = 0;
  size_t first_column = 0;

  // Both or neither. With them, element (m, k) of A is `a[row_offsets[m] + depth_offsets[k]]`,
  // which is how a convolution reads its windows without copying them.
  const uint32_t* row_offsets = nullptr;
  const uint32_t* depth_offsets = nullptr;

  // Lets MultiplyInParallel leave out the terms whose element of A is zero. That changes at most
  // the sign of a zero, or a NaN from an infinity in B. Each kTermGroup of the depth must be
  // adjacent.
  bool may_skip_zeros = false;

  Registers registers = HostRegisters();
};

// On the calling thread, for use inside a ParallelFor.
void Multiply(const Gemm& gemm);
void MultiplyInParallel(const Gemm& gemm);

// The part of `gemm` that makes `rows` rows from `row` on, or likewise columns. `column` is a
// multiple of kPanelColumns.
Gemm SliceRows(Gemm gemm, size_t row, size_t rows);
Gemm SliceColumns(Gemm gemm, size_t column, size_t columns);
// The part that adds `depth` terms from `k` on. The last one applies the epilogue.
Gemm SliceDepth(Gemm gemm, size_t k, size_t depth);

// `c[n] = sum of a[k] * b[n * stride + k]`, for `columns` values of n: a vector times a transposed
// B that is used too little to repay packing. It sums in another order than Multiply.
void DotRows(const float* a, const float* b, size_t stride, size_t depth, size_t columns, float* c);

// The product of `factors` as a cost for ParallelFor, capped so that it fits a 32-bit size_t.
inline size_t ItemCost(std::initializer_list<size_t> factors) {
  uint64_t cost = 1;
  for (const size_t factor : factors) cost = std::min<uint64_t>(cost * factor, INT32_MAX);
  return cost;
}

// The clamp and the steps of `epilogue`, for a kernel that has applied neither.
void ApplyEpilogue(const Epilogue& epilogue, const ResultBlock& block);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_GEMM_H_
