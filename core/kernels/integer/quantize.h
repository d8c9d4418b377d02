// Linear quantisation: a stored element `q` stands for the real number `(q - zero) * scale`.
#ifndef SANDERLING_KERNELS_INTEGER_QUANTIZE_H_
#define SANDERLING_KERNELS_INTEGER_QUANTIZE_H_

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/convert.h"
#include "tensor/element_type.h"

namespace sanderling {

// A quantised tensor seen as [outer, axis, inner], and its parameters.
struct QuantizedLayout {
  ElementType type;  // Of the elements and of the zero points.
  size_t outer;
  size_t axis;
  size_t inner;
  // With 0 the parameters are [axis]. Otherwise they are [outer, ceil(axis / block), inner].
  size_t block;
  const float* scales;
  const void* zeros;  // May be null.
};

void Dequantize(const QuantizedLayout& layout, const void* x, float* y);

// `x / scale` is rounded to the float type `precision`. For an integer type it is then rounded with
// ties to even and saturated, and NaN gives the lowest value.
void Quantize(const QuantizedLayout& layout, ElementType precision, Narrowing narrowing,
              const float* x, void* y);

// DynamicQuantizeLinear's parameters: those that map the range of `x`, extended to include 0, onto
// uint8. NaNs are ignored.
void SpanWithBytes(const float* x, size_t count, float* scale, uint8_t* zero);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_QUANTIZE_H_
