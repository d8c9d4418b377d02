#ifndef SANDERLING_KERNELS_REDUCTION_SOFTMAX_H_
#define SANDERLING_KERNELS_REDUCTION_SOFTMAX_H_

#include <cstddef>
#include <cstdint>

#include "kernels/reduction/axis_view.h"

namespace sanderling {

// Rows have at least one element, and `out` may be `in`.

// The largest element that is not NaN, or -infinity.
float RowMax(const float* in, size_t count);

// Writes `exp(in - shift)` and gives its sum. No element may be above `shift`.
float ExpRow(const float* in, float* out, size_t count, float shift);

void SoftmaxRow(const float* in, float* out, size_t count);

enum class ExpNormalization : uint8_t {
  kSoftmax,
  kLogSoftmax,
  kLogSumExp,  // Its output is [outer, inner], and must not be the input.
};

// Along the middle axis of `view`, on all threads.
void NormalizeExponentials(ExpNormalization kind, const AxisView& view, const float* in,
                           float* out);
void NormalizeExponentials(ExpNormalization kind, const AxisView& view, const double* in,
                           double* out);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_SOFTMAX_H_
