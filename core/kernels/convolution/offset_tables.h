// The tables of offsets through which a convolution reads its windows. Private to this folder.
#ifndef SANDERLING_KERNELS_CONVOLUTION_OFFSET_TABLES_H_
#define SANDERLING_KERNELS_CONVOLUTION_OFFSET_TABLES_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/limits.h"

namespace sanderling {

using AxisSizes = std::array<size_t, kMaxRank - 2>;

// Makes `table`, which has `size` offsets, `count` times as long, and gives that length. Copy `i`
// is `distance(i)` further on than the first.
template <class Distance>
size_t RepeatOffsets(uint32_t* table, size_t size, size_t count, const Distance& distance) {
  for (size_t copy = 1; copy < count; ++copy) {
    const size_t step = distance(copy);
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < size; ++i) table[copy * size + i] = table[i] + step;
  }
  return size * count;
}

// With each copy `step` after the one before.
[[gnu::noinline]] inline size_t RepeatOffsets(uint32_t* table, size_t size, size_t count,
                                              size_t step) {
  return RepeatOffsets(table, size, count, [step](size_t copy) { return copy * step; });
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_CONVOLUTION_OFFSET_TABLES_H_
