// Float32 activations times weights of 4 or 8 bits, which have a scale for each block of the depth.
#ifndef SANDERLING_KERNELS_PRODUCTS_BLOCK_PRODUCT_H_
#define SANDERLING_KERNELS_PRODUCTS_BLOCK_PRODUCT_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/epilogue.h"

namespace sanderling {

// What the 16 codes of a weight stand for, before its scale. Those of bitsandbytes are not evenly
// spaced: its floats of four bits, and the quantiles of a normal distribution.
enum class Codebook : uint8_t { kIntegers, kFloat4, kNormalFloat4 };

// Not for kIntegers.
const std::array<float, 16>& ValuesOf(Codebook codebook);

// Packed weights are panels of eight columns. A panel is a run of blocks, and a block is its eight
// float scales, its eight float zero points if it has any, and then its weights.
struct BlockFormat {
  size_t depth;
  size_t columns;
  size_t block_size;  // A multiple of 16.
  size_t bits;        // Of a weight as given: 2, 4 or 8. Those of 2 are packed as 4.
  // Without them, zero is the middle of the unsigned range.
  bool has_zero_points;
  // Any other needs 4 bits, and has no zero points.
  Codebook codebook = Codebook::kIntegers;

  size_t blocks() const;
  size_t panels() const;
  size_t block_bytes() const;
};

// Every operand has a row for each column. The rows of `weights` have whole blocks, low bits first.
void PackBlocks(const BlockFormat& format, const uint8_t* weights, const float* scales,
                const float* zero_points, std::byte* packed);

struct BlockProduct {
  BlockFormat format;
  size_t rows;
  // With few rows, lets the activations be rounded to 16 bits of the largest in their block.
  bool may_round;
  const float* a;
  const std::byte* packed;
  const float* bias;  // May be null.
  float* c;
  const Epilogue* epilogue;
  std::byte* scratch;
};

// It reads only the format, the rows and `may_round`.
size_t ScratchBytes(const BlockProduct& product);

void Multiply(const BlockProduct& product);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_BLOCK_PRODUCT_H_
