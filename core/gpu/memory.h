// Tensors in a GPU's memory. Such a Tensor has a Memory for its buffer, and null for its data.
#ifndef SANDERLING_GPU_MEMORY_H_
#define SANDERLING_GPU_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gpu/capabilities.h"
#include "gpu/commands.h"
#include "tensor/tensor.h"

namespace sanderling::gpu {

// What is too large for one binding lies in several buffers, the parts. All but the last have this
// size, which is a power of two.
size_t PartBytes(const Capabilities& capabilities);
size_t PartCount(const Capabilities& capabilities, double bytes);

class Memory : public Buffer {
 public:
  Memory(Commands& commands, const Capabilities& capabilities, size_t size);
  ~Memory();

  // The buffers, for a command of the current batch.
  std::span<const Id> Use();
  bool is_used_in_batch() const { return last_batch_ == commands_.batch(); }

 private:
  Commands& commands_;
  std::vector<Id> parts_;
  uint64_t last_batch_ = 0;
};

Memory& MemoryOf(const Tensor& tensor);

// Memory for the values of a run. It hands out the oldest idle buffer that fits, so a run that is
// repeated gets the same ones as before, and so finds its bind groups again.
class MemoryPool {
 public:
  MemoryPool(Commands& commands, const Capabilities& capabilities)
      : commands_(commands), capabilities_(capabilities) {}

  // A write from the host comes before all work of its batch, so `for_write` asks for memory that
  // no such work uses.
  std::shared_ptr<Memory> Take(size_t bytes, bool for_write);

  bool Holds(const Buffer& memory) const;

  // Lets go of what recent runs have not needed.
  void EndRun();
  void DropIdle(uint32_t runs_unused);

 private:
  struct Entry {
    std::shared_ptr<Memory> memory;
    uint32_t last_run;
  };

  Commands& commands_;
  const Capabilities& capabilities_;
  std::vector<Entry> entries_;
  uint32_t run_ = 0;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_MEMORY_H_
