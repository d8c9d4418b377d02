// Conversion between any two element types but strings.
#ifndef SANDERLING_KERNELS_ELEMENTWISE_CONVERT_H_
#define SANDERLING_KERNELS_ELEMENTWISE_CONVERT_H_

#include <cstddef>
#include <cstdint>

#include "tensor/element_type.h"

namespace sanderling {

// How a value that an 8-bit float cannot hold becomes one.
struct Narrowing {
  enum class Rounding : uint8_t { kUp, kDown, kNearest };

  // Whether a value past the range becomes the largest one, rather than infinity or NaN.
  bool saturate = true;
  // For float8e8m0 alone. Every other float rounds to the nearest, and halves to even.
  Rounding rounding = Rounding::kUp;
};

// The type in which the values of `type` are computed, and which holds each of them exactly: one of
// int32, int64, uint64, float32 and float64.
ElementType ComputeType(ElementType type);

// Converts `count` elements on the calling thread, between areas that do not overlap. An integer
// that does not fit loses its high bits. A float becomes an integer by dropping its fraction and
// saturating to the ComputeType, and NaN becomes 0. Whatever is not zero is true.
void ConvertElements(ElementType from, const void* source, ElementType to, void* target,
                     size_t count, Narrowing narrowing = {});

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_CONVERT_H_
