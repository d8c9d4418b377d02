#include "runtime/buffer_pool.h"

#include <algorithm>
#include <bit>

#include "base/checked.h"

namespace sanderling {
namespace {

// It bounds the search. The largest decoders have a cache of some 130 tensors, held twice.
constexpr size_t kMaxEntries = 512;

// A caller that feeds one run's outputs to the next alternates between two sets of buffers.
constexpr uint32_t kRunsToKeep = 2;

// Sizes go in steps of at most an eighth, so that a tensor that grows slowly finds its old buffer.
size_t SizeClass(size_t bytes) {
  const size_t step = std::max(Buffer::kAlignment, std::bit_floor(bytes) / 8);
  return std::min(RoundUp(bytes, step), kMaxBufferBytes);
}

}  // namespace

Tensor BufferPool::NewTensor(ElementType type, const Shape& shape) {
  // A buffer owns the strings that it has held, so it is not used twice for them.
  if (type == ElementType::kString) return {type, shape};
  const size_t size = SizeClass(CheckedBytes({shape.Count(), ByteWidth(type)}));
  for (Entry& entry : entries_) {
    if (entry.buffer.use_count() == 1 && entry.buffer->size() == size) {
      entry.last_run = run_;
      return {type, shape, entry.buffer, entry.buffer->data()};
    }
  }
  const std::shared_ptr<Buffer> buffer = Buffer::Allocate(size);
  if (entries_.size() < kMaxEntries) entries_.push_back({buffer, run_});
  return {type, shape, buffer, buffer->data()};
}

bool BufferPool::IsSoleUser(const Tensor& tensor) const {
  const auto users = tensor.buffer().use_count();
  return users == 1 ||
         (users == 2 && std::ranges::count(entries_, tensor.buffer(), &Entry::buffer) > 0);
}

void BufferPool::DropIdle() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.buffer.use_count() == 1; });
}

void BufferPool::EndRun() {
  std::erase_if(entries_, [&](const Entry& entry) { return run_ - entry.last_run >= kRunsToKeep; });
  ++run_;
}

}  // namespace sanderling
