// Float32 activations times weights of 4 or 8 bits, which have a scale for each block of the depth.
#ifndef SANDERLING_KERNELS_PRODUCTS_BLOCK_PRODUCT_H_
#define SANDERLING_KERNELS_PRODUCTS_BLOCK_PRODUCT_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/epilogue.h"
#include "kernels/integer/product.h"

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
  size_t padded_depth() const { return blocks() * block_size; }
  size_t packed_bits() const { return bits < 4 ? 4 : bits; }
  size_t header_bytes() const;
  size_t block_bytes() const;
};

// Every operand has a row for each column. The rows of `weights` have whole blocks, low bits first.
void PackBlocks(const BlockFormat& format, const uint8_t* weights, const float* scales,
                const float* zero_points, std::byte* packed);

// How far activations may be rounded, relative to the largest among each 32, for integer products.
// 16 bits pay only for a few rows.
enum class Rounding : uint8_t { kNone, k16Bits, k8Bits };

// What pays, of what onnxruntime's attribute allows: 1 asks for float32, and 4 lets int8 do.
Rounding RoundingAt(int64_t accuracy_level, const BlockFormat& format);

struct BlockProduct {
  BlockFormat format;
  size_t rows;
  Rounding rounding;
  const float* a;
  const std::byte* packed;
  const float* bias;  // May be null.
  float* c;
  const Epilogue* epilogue;
  std::byte* scratch;
  // Every form gives the same results.
  DotForm form = HostDotForm(/*weights_are_narrow=*/true);
};

// It reads only the format, the rows and the rounding.
size_t ScratchBytes(const BlockProduct& product);

void Multiply(const BlockProduct& product);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_BLOCK_PRODUCT_H_
