#include "kernels/products/work_blocks.h"

namespace sanderling {

void ForEachBlock(size_t blocks, size_t block_cost, FunctionRef<void(size_t, size_t)> body) {
  if (RunInTurn(blocks)) {
    for (size_t block = 0; block < blocks; ++block) body(block, 0);
    return;
  }
  ParallelFor(blocks, block_cost, [&](size_t begin, size_t end, size_t thread) {
    for (size_t block = begin; block < end; ++block) body(block, thread);
  });
}

}  // namespace sanderling
