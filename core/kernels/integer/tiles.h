// The micro-kernels of the 8-bit products. product.h defines the terms.
#ifndef SANDERLING_KERNELS_INTEGER_TILES_H_
#define SANDERLING_KERNELS_INTEGER_TILES_H_

#include <cstddef>
#include <cstdint>

#include "kernels/integer/byte_vectors.h"
#include "kernels/integer/product.h"
#include "kernels/products/gemm.h"

namespace sanderling {

// A multiple of every micro-kernel's height. Input rows must be readable up to the next multiple of
// it, though the results of the extra rows are discarded.
inline constexpr size_t kRowMultiple = 12;

// The per-channel constants of one panel: zero-point corrections and requantisation.
struct PanelTerms {
  // The accumulators' initial values: bias - input_zero * Σ weights, plus the constant of any
  // mirrored steps.
  uint32_t starts[kPanelColumns];
  int32_t weight_zeros[kPanelColumns];
  float scales[kPanelColumns];
  float shifts[kPanelColumns];
};

// The operands for a rectangle of the output: `rows` pixels by `columns` channels.
struct IntegerBlock {
  size_t rows;
  size_t columns;

  const uint8_t* words;  // The gathered inputs.
  size_t row_bytes;
  // Null in a GEMM, where step `i` broadcasts word `i` of the row to all columns. In a depthwise
  // convolution step `i` loads one word for each column, starting `step_offsets[i]` bytes into the
  // row.
  const uint32_t* step_offsets;
  size_t steps;  // With kGuardedQuads an upper bound: each panel stores its own count.
  // Σ (input - input_zero) for each row. Null if the weights' zero points are all 0.
  const int32_t* row_sums;

  const uint8_t* panels;
  size_t panel_bytes;
  const PanelTerms* terms;

  ElementType type;
  uint8_t* output;
  size_t output_row_bytes;
  float min;  // The clamp of float32 outputs.
  float max;
  ByteWriter write;  // Rounds and clamps 8-bit outputs.
};

void ComputeBlock(DotForm form, Registers registers, const IntegerBlock& block);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_TILES_H_
