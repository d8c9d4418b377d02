// The innermost loops of the 8-bit products: words of the input times panels of weights.
#ifndef SANDERLING_KERNELS_INTEGER_TILES_H_
#define SANDERLING_KERNELS_INTEGER_TILES_H_

#include <cstddef>
#include <cstdint>

#include "kernels/integer/byte_vectors.h"
#include "kernels/integer/product.h"
#include "kernels/products/gemm.h"

namespace sanderling {

// Every tile's height divides it. Rows up to the next multiple of it are read, and thrown away.
inline constexpr size_t kRowMultiple = 12;

// What finishes the sums of one panel.
struct PanelTerms {
  // The bias, less what the input's zero point adds to the sums.
  uint32_t starts[kPanelColumns];
  int32_t weight_zeros[kPanelColumns];
  float scales[kPanelColumns];
  float shifts[kPanelColumns];
};

// A rectangle of the result.
struct IntegerBlock {
  size_t rows;
  size_t columns;

  const uint8_t* words;
  size_t row_bytes;
  // Null in a product, where step `i` reads word `i` of the row for every column. In a depthwise
  // convolution each column has a word of its own, from this many bytes into the row on.
  const uint32_t* step_offsets;
  size_t steps;  // With kGuardedQuads the room for them: each panel lists its own.
  // Of the input less its zero point. Null if the weights' zero points are all 0.
  const int32_t* row_sums;

  const uint8_t* panels;
  size_t panel_bytes;
  const PanelTerms* terms;

  ElementType type;
  uint8_t* output;
  size_t output_row_bytes;
  float min;  // For floats.
  float max;
  ByteWriter write;  // For bytes.
};

void ComputeBlock(DotForm form, const IntegerBlock& block);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_TILES_H_
