// Rows too short to fill vectors, such as the classes of each pixel of a mask, are turned on their
// side, so that each lane works on a row of its own. Private to this folder.
#ifndef SANDERLING_KERNELS_REDUCTION_SHORT_ROWS_H_
#define SANDERLING_KERNELS_REDUCTION_SHORT_ROWS_H_

#include <cstddef>

#include "base/function_ref.h"
#include "kernels/reduction/axis_view.h"

namespace sanderling {

// Whether the lines of `view` are adjacent elements, short, and enough to repay the turning.
bool HasShortRows(const AxisView& view);

// The distance between the rows of a turned tile, and so the most lines that it holds.
inline constexpr size_t kTurnedStride = 64;

// Calls `body(tile, first, count)` on all threads, where column `i < count` of `tile` is line
// `first + i` of `in`. Unless `out` is null, the columns then become those lines of `out`.
void ForTurnedRows(const AxisView& view, const float* in, float* out,
                   FunctionRef<void(float*, size_t, size_t)> body);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_SHORT_ROWS_H_
