// How products and convolutions share their work among threads and lay out their scratch memory.
#ifndef SANDERLING_KERNELS_PRODUCTS_WORK_BLOCKS_H_
#define SANDERLING_KERNELS_PRODUCTS_WORK_BLOCKS_H_

#include <cstddef>

#include "base/checked.h"
#include "base/function_ref.h"
#include "base/thread_pool.h"

namespace sanderling {

// The floats in a cache line.
inline constexpr size_t kLineFloats = 16;

// `bytes` as floats, in whole cache lines, so that two threads' areas share none.
inline size_t WholeLines(size_t bytes) { return RoundUp(bytes / sizeof(float), kLineFloats); }

// With fewer than four blocks for each thread, a thread may wait for more than an eighth of the
// time, so the blocks then run in turn and use ParallelFor inside.
inline bool RunInTurn(size_t blocks) { return blocks < 4 * ThreadCount(); }

// How many scratch areas ForEachBlock uses.
inline size_t BlockAreas(size_t blocks) { return RunInTurn(blocks) ? 1 : ThreadCount(); }

// Calls `body(block, area)` for each block. Calls that overlap in time have different areas.
void ForEachBlock(size_t blocks, size_t block_cost, FunctionRef<void(size_t, size_t)> body);

// Calls `body` as a loop of one item, which a paused kernel does not repeat when it goes on.
inline void Once(FunctionRef<void()> body) {
  ParallelFor(1, 0, [&](size_t, size_t, size_t) { body(); });
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_WORK_BLOCKS_H_
