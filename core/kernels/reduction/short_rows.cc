#include "kernels/reduction/short_rows.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/transpose_lanes.h"
#include "kernels/simd/typed_vectors.h"

namespace sanderling {
namespace {

// A longer row fills a strip, and is quicker where it lies.
constexpr size_t kMaxExtent = kStrip<float> - 1;

// Two turns and a few passes, in the units of ParallelFor.
constexpr size_t kElementCost = 24;

// Spare columns repeat the last line, up to a whole strip.
void Turn(const float* in, size_t lines, size_t extent, float* tile) {
  size_t line = 0;
  SANDERLING_ROLLED
  for (; extent == 2 && line + kLanes <= lines; line += kLanes) {
    const F32x4 low = Load4(in + 2 * line);
    const F32x4 high = Load4(in + 2 * line + kLanes);
    Store4(hn::ConcatEven(kF32, high, low), tile + line);
    Store4(hn::ConcatOdd(kF32, high, low), tile + kTurnedStride + line);
  }
  for (; line < RoundUp(lines, kStrip<float>); line += kLanes) {
    SANDERLING_ROLLED
    for (size_t at = 0; at < extent; at += kLanes) {
      F32x4 square[kLanes];
      for (size_t i = 0; i < kLanes; ++i) {
        square[i] = Load4(in + std::min(line + i, lines - 1) * extent + at);
      }
      TransposeLanes(square);
      for (size_t i = 0; i < kLanes; ++i) Store4(square[i], tile + (at + i) * kTurnedStride + line);
    }
  }
}

void TurnBack(const float* tile, size_t lines, size_t extent, float* out) {
  size_t line = 0;
  SANDERLING_ROLLED
  for (; extent == 2 && line + kLanes <= lines; line += kLanes) {
    hn::StoreInterleaved2(Load4(tile + line), Load4(tile + kTurnedStride + line), kF32,
                          out + 2 * line);
  }
  for (; line < lines; line += kLanes) {
    SANDERLING_ROLLED
    for (size_t at = 0; at < extent; at += kLanes) {
      F32x4 square[kLanes];
      for (size_t i = 0; i < kLanes; ++i) square[i] = Load4(tile + (at + i) * kTurnedStride + line);
      TransposeLanes(square);
      for (size_t i = 0; i < kLanes; ++i) {
        if (line + i < lines) StoreFirst(square[i], out + (line + i) * extent + at, extent - at);
      }
    }
  }
}

}  // namespace

bool HasShortRows(const AxisView& view) {
  return view.inner == 1 && view.extent > 0 && view.extent <= kMaxExtent &&
         view.outer >= kStrip<float>;
}

void ForTurnedRows(const AxisView& view, const float* in, float* out,
                   FunctionRef<void(float*, size_t, size_t)> body) {
  const size_t extent = view.extent;
  ParallelFor(CeilDivide(view.outer, kTurnedStride), kTurnedStride * extent * kElementCost,
              [&](size_t begin, size_t end, size_t) {
                float tile[RoundUp(kMaxExtent, kLanes) * kTurnedStride];
                for (size_t item = begin; item < end; ++item) {
                  const size_t first = item * kTurnedStride;
                  const size_t count = std::min(kTurnedStride, view.outer - first);
                  Turn(in + first * extent, count, extent, tile);
                  body(tile, first, count);
                  if (out != nullptr) TurnBack(tile, count, extent, out + first * extent);
                }
              });
}

}  // namespace sanderling
