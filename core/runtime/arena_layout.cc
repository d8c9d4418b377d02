#include "runtime/arena_layout.h"

#include <algorithm>

#include "base/checked.h"
#include "tensor/buffer.h"

namespace sanderling {

size_t ArenaLayout::Take(size_t bytes) {
  bytes = RoundUp(CheckedBytes({bytes}), Buffer::kAlignment);
  if (bytes == 0) return 0;
  auto best = gaps_.end();
  for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
    if (gap->bytes >= bytes && (best == gaps_.end() || gap->bytes < best->bytes)) best = gap;
  }
  if (best == gaps_.end()) {
    top_ = CheckedBytes({uint64_t{top_} + bytes});
    size_ = std::max(size_, top_);
    return top_ - bytes;
  }
  const size_t offset = best->offset;
  *best = {offset + bytes, best->bytes - bytes};
  if (best->bytes == 0) gaps_.erase(best);
  return offset;
}

void ArenaLayout::Give(size_t offset, size_t bytes) {
  Gap gap{offset, RoundUp(bytes, Buffer::kAlignment)};
  if (gap.bytes == 0) return;
  auto next = std::ranges::upper_bound(gaps_, offset, {}, &Gap::offset);
  if (next != gaps_.end() && next->offset == gap.offset + gap.bytes) {
    gap.bytes += next->bytes;
    next = gaps_.erase(next);
  }
  if (next != gaps_.begin() && next[-1].offset + next[-1].bytes == gap.offset) {
    gap = {next[-1].offset, next[-1].bytes + gap.bytes};
    next = gaps_.erase(next - 1);
  }
  if (gap.offset + gap.bytes == top_) {
    top_ = gap.offset;
  } else {
    gaps_.insert(next, gap);
  }
}

}  // namespace sanderling
