// Rows times matrices that each row chooses among several. A matrix that no row chose is not read.
#ifndef SANDERLING_KERNELS_PRODUCTS_EXPERT_PRODUCT_H_
#define SANDERLING_KERNELS_PRODUCTS_EXPERT_PRODUCT_H_

#include <cstddef>
#include <cstdint>

#include "kernels/products/block_product.h"

namespace sanderling {

// The experts' matrices are packed one after another, as blocks or as the panels of gemm.h.
struct ExpertFormat {
  static constexpr size_t kFloatBits = 32;

  size_t experts;
  // With `kFloatBits`, only its depth and its columns count.
  BlockFormat matrix;

  bool holds_floats() const { return matrix.bits == kFloatBits; }
  // Of one packed matrix.
  size_t matrix_bytes() const;
};

// The operands are those of PackBlocks, or floats with a row for each column, for each expert.
void PackExperts(const ExpertFormat& format, const std::byte* weights, const float* scales,
                 const float* zero_points, std::byte* packed);

struct ExpertProduct {
  ExpertFormat format;
  size_t rows;
  // How many consecutive rows of the result share one of `a`.
  size_t sharing;
  Rounding rounding;
  const float* a;
  const int64_t* choices;  // An expert for each row.
  const std::byte* packed;
  float* c;
  std::byte* scratch;
};

// It reads only the format, the rows and the rounding.
size_t ScratchBytes(const ExpertProduct& product);

void Multiply(const ExpertProduct& product);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_EXPERT_PRODUCT_H_
