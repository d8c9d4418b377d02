#ifndef SANDERLING_TENSOR_BUFFER_H_
#define SANDERLING_TENSOR_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tensor/element_type.h"

namespace sanderling {

// Counts the bytes of the buffers that one session holds, and caps them.
struct MemoryAccount {
  // With a GPU's memory, these may pass 32 bits.
  uint64_t limit = UINT64_MAX;
  uint64_t used = 0;
  uint64_t peak = 0;
  // Frees what is held only in case it is needed again. It is called before memory is refused.
  std::function<void()> reclaim;
};

// While it lives, new buffers are charged to `account`.
class ChargeTo {
 public:
  explicit ChargeTo(std::shared_ptr<MemoryAccount> account);
  ChargeTo(const ChargeTo&) = delete;
  ChargeTo& operator=(const ChargeTo&) = delete;
  ~ChargeTo();

 private:
  std::shared_ptr<MemoryAccount> previous_;
};

// Uninitialised memory for tensors.
class Buffer {
 public:
  static constexpr size_t kAlignment = 64;
  // A kernel may read, but never write, this many bytes past the end of any tensor or scratch area.
  static constexpr size_t kPadding = 64;

  // Fails with kOutOfMemory.
  static std::shared_ptr<Buffer> Allocate(size_t size);

  explicit Buffer(size_t size);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  // Null if the memory is a GPU's.
  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  // Tells this buffer from every other that ever lived, which an address does not.
  uint64_t serial() const { return serial_; }

  // A copy of `text` that lives as long as this buffer.
  StringHandle KeepString(std::string_view text);

 protected:
  // Only counts the bytes, which lie in a GPU's memory.
  struct OnDevice {};
  Buffer(size_t size, OnDevice);

 private:
  friend class Cache;

  std::byte* data_ = nullptr;
  size_t size_;
  size_t rows_in_use_ = 0;  // Of each matrix of a Cache.
  uint64_t serial_;
  std::shared_ptr<MemoryAccount> account_;
  std::forward_list<std::string> strings_;
};

}  // namespace sanderling

#endif  // SANDERLING_TENSOR_BUFFER_H_
