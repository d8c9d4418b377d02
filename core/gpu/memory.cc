#include "gpu/memory.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"

namespace sanderling::gpu {
namespace {

// A few shapes may take turns, as they may with plans.
constexpr uint32_t kRunsKept = 4;

// A small value that lives long must not keep a large buffer from the large values.
bool Suits(size_t size, size_t bytes) { return size >= bytes && size / 16 <= bytes + 4096; }

// At most an eighth more, so that a shape that grows a little finds its buffer again.
size_t WithRoom(size_t bytes) {
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 256);
  return std::min(RoundUp(bytes, step), kMaxBufferBytes);
}

}  // namespace

size_t PartBytes(const Capabilities& capabilities) {
  return std::bit_floor(capabilities.max_binding_bytes);
}

size_t PartCount(const Capabilities& capabilities, double bytes) {
  const double parts = std::ceil(bytes / static_cast<double>(PartBytes(capabilities)));
  return static_cast<size_t>(std::clamp(parts, 1.0, 1e6));
}

Memory::Memory(Commands& commands, const Capabilities& capabilities, size_t size)
    : Buffer(size, OnDevice()), commands_(commands) {
  const size_t part_bytes = PartBytes(capabilities);
  for (size_t offset = 0; offset < size; offset += part_bytes) {
    parts_.push_back(commands.CreateBuffer(std::min(part_bytes, size - offset)));
  }
}

Memory::~Memory() {
  for (const Id part : parts_) commands_.DestroyBuffer(part);
}

std::span<const Id> Memory::Use() {
  last_batch_ = commands_.batch();
  return parts_;
}

Memory& MemoryOf(const Tensor& tensor) {
  if (!tensor.is_on_device()) Fail(ErrorCode::kInternal, "an operand is not on the GPU");
  return static_cast<Memory&>(*tensor.buffer());
}

std::shared_ptr<Memory> MemoryPool::Take(size_t bytes, bool for_write) {
  for (auto& [memory, last_run] : entries_) {
    if (memory.use_count() > 1 || !Suits(memory->size(), bytes)) continue;
    if (for_write && memory->is_used_in_batch()) continue;
    last_run = run_;
    return memory;
  }
  std::shared_ptr<Memory> memory;
  try {
    memory = std::make_shared<Memory>(commands_, capabilities_, WithRoom(bytes));
  } catch (const Error&) {
    DropIdle(0);
    memory = std::make_shared<Memory>(commands_, capabilities_, bytes);
  }
  entries_.push_back({memory, run_});
  return memory;
}

bool MemoryPool::Holds(const Buffer& memory) const {
  return std::ranges::any_of(entries_,
                             [&](const Entry& entry) { return entry.memory.get() == &memory; });
}

void MemoryPool::EndRun() {
  DropIdle(kRunsKept);
  ++run_;
}

void MemoryPool::DropIdle(uint32_t runs_unused) {
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.memory.use_count() == 1 && run_ - entry.last_run >= runs_unused;
  });
}

}  // namespace sanderling::gpu
