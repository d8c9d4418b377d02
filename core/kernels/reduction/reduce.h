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

// The largest or the smallest of `count` adjacent elements, or a NaN among them, on the calling
// thread. For float32, float64, int32, int64 and uint64.
void FoldExtreme(bool largest, ElementType type, const void* in, size_t count, void* out);

// What turns sums into the result of a reduction, in place.
void DivideSums(ElementType type, void* sums, size_t count, size_t divisor);
// These two take float32 or float64.
void RootOfSums(ElementType type, void* sums, size_t count);
void LogOfSums(ElementType type, void* sums, size_t count);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_REDUCE_H_
