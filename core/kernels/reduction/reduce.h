#ifndef SANDERLING_KERNELS_REDUCTION_REDUCE_H_
#define SANDERLING_KERNELS_REDUCTION_REDUCE_H_

#include <cstddef>
#include <cstdint>

#include "kernels/reduction/axis_view.h"
#include "tensor/element_type.h"

namespace sanderling {

enum class Fold : uint8_t { kSum, kSumOfMagnitudes, kSumOfSquares, kProduct, kMax, kMin };

// Folds each line of `view` into one element of `out`, on all threads. Integers wrap around.
using FoldKernel = void (*)(const AxisView& view, const void* in, void* out);

// For numbers of 32 or 64 bits; kMax and kMin also for those of 8, and bools. Else null.
FoldKernel SelectFold(Fold fold, ElementType type);

// What turns sums into the result of a reduction, in place.
void DivideSums(ElementType type, void* sums, size_t count, size_t divisor);
// These two take float32 or float64.
void RootOfSums(ElementType type, void* sums, size_t count);
void LogOfSums(ElementType type, void* sums, size_t count);

struct Accumulation {
  bool multiplies = false;
  bool exclusive = false;  // Whether an element is left out of its own result.
  bool reverse = false;
  // Whether the elements and the sums are given by their logarithms. Only for float64.
  bool logarithmic = false;
};

// The running sums or products along each line, for numbers of 32 or 64 bits.
void Accumulate(Accumulation how, ElementType type, const AxisView& view, const void* in,
                void* out);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_REDUCE_H_
