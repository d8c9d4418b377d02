// The list of WebGPU calls that js/gpu replays. The core itself never waits for a GPU.
#ifndef SANDERLING_GPU_COMMANDS_H_
#define SANDERLING_GPU_COMMANDS_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace sanderling::gpu {

// Of a buffer, a pipeline or a bind group. None is used twice. Buffers that JavaScript makes have
// ids with the top bit set.
using Id = uint32_t;

// It holds an address, and so has 32 bits in wasm.
using Word = size_t;

// A command is its opcode and then the words listed here. A Submit ends a batch.
enum class Opcode : uint8_t {
  kCreateBuffer,     // id, bytes, is_uniform
  kDestroyBuffer,    // id
  kWrite,            // id, offset, address, bytes. It takes effect before the work of its batch.
  kCreatePipeline,   // id, address and bytes of the code, likewise of the label, reads, writes
  kCreateBindGroup,  // id, pipeline, count, buffers...
  kDropBindGroup,    // id
  kDispatch,         // pipeline, bind group, x, y
  kCopy,             // source, offset, target, offset, bytes
  kRead,             // id, offset, address, bytes
  kSubmit,           // 0, or the address at which each dispatch's milliseconds go
};

// Transfers are rounded up to whole words, which the padding of every buffer allows.
class Commands {
 public:
  Id CreateBuffer(size_t bytes, bool is_uniform = false);
  // Its layout is a uniform buffer, and then `reads` and `writes` storage buffers.
  Id CreatePipeline(std::string code, std::string_view label, size_t reads, size_t writes);
  Id CreateBindGroup(Id pipeline, std::span<const Id> buffers);
  // These two take effect after the current batch. They never throw.
  void DestroyBuffer(Id buffer) { Retire(Opcode::kDestroyBuffer, buffer); }
  void DropBindGroup(Id group) { Retire(Opcode::kDropBindGroup, group); }

  // `owner` keeps `bytes` alive.
  void Write(Id buffer, std::span<const std::byte> bytes, std::shared_ptr<const void> owner);
  void Write(Id buffer, std::vector<uint32_t> words);
  void Dispatch(Id pipeline, Id group, uint32_t x, uint32_t y);
  void Copy(Id source, size_t source_offset, Id target, size_t target_offset, size_t bytes);
  void Read(Id buffer, std::span<std::byte> bytes);

  // Ends the batch, if it has any work.
  void Submit(double* times = nullptr);
  // The number of the current batch, from 1 on.
  uint64_t batch() const { return batch_; }
  bool has_work() const { return has_work_; }

  // The commands since the last call. They, and what they point to, last until the next.
  std::span<const Word> Take();

 private:
  void Add(Opcode opcode, std::initializer_list<Word> operands);
  void AddWork(Opcode opcode, std::initializer_list<Word> operands);
  Id NewId();
  void Retire(Opcode opcode, Id id);

  std::vector<Word> words_;
  std::vector<std::shared_ptr<const void>> owners_;
  std::vector<Word> taken_words_;
  std::vector<std::shared_ptr<const void>> taken_owners_;
  // Commands for the next batch. There is always room for one on each live object.
  std::vector<Word> retired_;
  size_t live_objects_ = 0;
  Id last_id_ = 0;
  uint64_t batch_ = 1;
  bool has_work_ = false;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_COMMANDS_H_
