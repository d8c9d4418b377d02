// Element-wise operations whose inputs and outputs are quantised to 8 bits.
#ifndef SANDERLING_KERNELS_INTEGER_BYTE_MAPS_H_
#define SANDERLING_KERNELS_INTEGER_BYTE_MAPS_H_

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/functions.h"
#include "kernels/elementwise/tile.h"

namespace sanderling {

// Per-tensor quantisation parameters: a byte `q` stands for `(q - zero) * scale`.
struct ByteCoding {
  bool is_signed;
  int zero;
  float scale;

  friend bool operator==(const ByteCoding&, const ByteCoding&) = default;
};

// `y[i] = table[x[i]]`. `y` may be `x`.
void LookUpBytes(const uint8_t* table, const uint8_t* x, size_t count, uint8_t* y);

// A quantised Add, Sub, Mul or Div. It is bit-identical to dequantising both operands, computing in
// float32, and quantising the result.
struct ByteArithmetic {
  BinaryKind kind;
  ByteCoding left;
  ByteCoding right;
  ByteCoding result;
  // A fused clamp, applied before quantising. NaN gives `min`.
  float min;
  float max;
};

void CombineBytes(const ByteArithmetic& arithmetic, const Tile& tile);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_BYTE_MAPS_H_
