// The parts of gemm.h that read B as it comes: packing, and the product that does without.
#include <algorithm>

#include "kernels/products/gemm.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/transpose_lanes.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// Four rows of `b` against `a`. Rows past `count` repeat the last.
F32x4 DotFour(const float* a, const float* b, size_t stride, size_t depth, size_t count) {
  const float* rows[kLanes];
  F32x4 even[kLanes];
  F32x4 odd[kLanes];
  Unroll<kLanes>([&](auto i) {
    rows[i] = b + std::min<size_t>(i, count - 1) * stride;
    even[i] = odd[i] = Splat(0);
  });
  const auto add = [&](F32x4(&sums)[kLanes], size_t k) SANDERLING_INLINE_LAMBDA {
    const F32x4 left = Load4(a + k);
    Unroll<kLanes>([&](auto i) { sums[i] = MultiplyAdd(left, Load4(rows[i] + k), sums[i]); });
  };
  size_t k = 0;
  for (; k + 2 * kLanes <= depth; k += 2 * kLanes) {
    add(even, k);
    add(odd, k + kLanes);
  }
  for (; k < depth; k += kLanes) {
    const auto inside = hn::FirstN(kF32, std::min(depth - k, kLanes));
    const F32x4 left = hn::IfThenElseZero(inside, Load4(a + k));
    Unroll<kLanes>([&](auto i) {
      even[i] = MultiplyAdd(left, hn::IfThenElseZero(inside, Load4(rows[i] + k)), even[i]);
    });
  }
  Unroll<kLanes>([&](auto i) { even[i] += odd[i]; });
  TransposeLanes(even);
  return (even[0] + even[1]) + (even[2] + even[3]);
}

}  // namespace

void PackStridedPanel(const float* b, size_t depth_step, size_t column_step, size_t depth,
                      size_t columns, float* panel) {
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < depth; ++k) {
    for (size_t n = 0; n < kPanelColumns; ++n) {
      *panel++ = n < columns ? b[k * depth_step + n * column_step] : 0;
    }
  }
}

void PackPanels(const float* b, size_t stride, size_t depth, size_t columns, float* packed) {
  // So many rows at a time that their cache lines, each of two panels, are still there for the
  // second.
  constexpr size_t kBand = 8;
  const size_t whole = columns / kPanelColumns * kPanelColumns;
  for (size_t band = 0; band < depth; band += kBand) {
    const size_t end = std::min(band + kBand, depth);
    for (size_t n = 0; n < whole; n += kPanelColumns) {
      for (size_t k = band; k < end; ++k) {
        float* to = packed + n * depth + k * kPanelColumns;
        Store4(Load4(b + k * stride + n), to);
        Store4(Load4(b + k * stride + n + kLanes), to + kLanes);
      }
    }
  }
  if (whole < columns)
    PackStridedPanel(b + whole, stride, 1, depth, columns - whole, packed + whole * depth);
}

void PackTransposedPanels(const float* b, size_t stride, size_t depth, size_t columns,
                          float* packed) {
  for (size_t n = 0; n < columns; n += kPanelColumns) {
    const float* from = b + n * stride;
    float* panel = packed + n * depth;
    size_t k = 0;
    for (; n + kPanelColumns <= columns && k + kLanes <= depth; k += kLanes) {
      Unroll<kPanelColumns / kLanes>([&](auto half) {
        F32x4 square[kLanes];
        Unroll<kLanes>([&](auto i) { square[i] = Load4(from + (half * kLanes + i) * stride + k); });
        TransposeLanes(square);
        Unroll<kLanes>(
            [&](auto i) { Store4(square[i], panel + (k + i) * kPanelColumns + half * kLanes); });
      });
    }
    PackStridedPanel(from + k, 1, stride, depth - k, columns - n, panel + k * kPanelColumns);
  }
}

void DotRows(const float* a, const float* b, size_t stride, size_t depth, size_t columns,
             float* c) {
  for (size_t n = 0; n < columns; n += kLanes) {
    StoreFirst(DotFour(a, b + n * stride, stride, depth, columns - n), c + n, columns - n);
  }
}

}  // namespace sanderling
