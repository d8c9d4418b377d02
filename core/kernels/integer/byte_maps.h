// Element-wise functions from quantised bytes to quantised bytes.
#ifndef SANDERLING_KERNELS_INTEGER_BYTE_MAPS_H_
#define SANDERLING_KERNELS_INTEGER_BYTE_MAPS_H_

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/functions.h"
#include "kernels/elementwise/tile.h"

namespace sanderling {

// How the bytes of a whole tensor stand for real numbers.
struct ByteCoding {
  bool is_signed;
  int zero;
  float scale;

  friend bool operator==(const ByteCoding&, const ByteCoding&) = default;
};

// `y[i] = table[x[i]]`. `y` may be `x`.
void LookUpBytes(const uint8_t* table, const uint8_t* x, size_t count, uint8_t* y);

// Add, Sub, Mul or Div, with the bits of dequantising, doing it in float32, and quantising.
struct ByteArithmetic {
  BinaryKind kind;
  ByteCoding left;
  ByteCoding right;
  ByteCoding result;
  // The real result is clamped to these. NaN gives the lower one.
  float min;
  float max;
};

void CombineBytes(const ByteArithmetic& arithmetic, const Tile& tile);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_BYTE_MAPS_H_
