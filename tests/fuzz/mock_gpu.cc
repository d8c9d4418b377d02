#include "mock_gpu.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "finding.h"
#include "mutate.h"

namespace sanderling {
namespace {

// WebGPU's default limit.
constexpr size_t kMaxWorkgroupsPerAxis = 65535;

void Expect(bool holds, const char* rule) {
  if (!holds) Abort(std::string("it does not hold that ") + rule);
}

template <class Table>
auto Find(Table& table, gpu::Word id) {
  const auto found = table.find(id);
  Expect(found != table.end(), "a command names only objects that exist");
  return found;
}

size_t Occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

void MockGpu::Replay(std::span<const Word> words, bool is_waiting) {
  using enum gpu::Opcode;
  for (words_ = words; !words_.empty();) {
    switch (static_cast<gpu::Opcode>(Next())) {
      case kCreateBuffer: {
        const Word id = Next();
        buffers_[id] = {.bytes = Next(), .is_uniform = Next() != 0};
        Expect(buffers_[id].bytes > 0, "no buffer is empty");
        break;
      }
      case kDestroyBuffer:
        buffers_.erase(Find(buffers_, Next()));
        break;
      case kWrite: {
        // The sanitizers see it if the source is gone or too short.
        static std::vector<std::byte> upload;
        const auto source = Transfer();
        upload.assign(source.begin(), source.end());
        break;
      }
      case kCreatePipeline:
        CreatePipeline();
        break;
      case kCreateBindGroup:
        CreateBindGroup();
        break;
      case kDropBindGroup:
        groups_.erase(Find(groups_, Next()));
        break;
      case kDispatch:
        Dispatch();
        break;
      case kCopy:
        Copy();
        break;
      case kRead:
        if (const auto target = Transfer(); is_waiting) std::ranges::fill(target, std::byte{});
        break;
      case kSubmit:
        Next();
        break;
    }
  }
}

gpu::Word MockGpu::Next() {
  Expect(!words_.empty(), "a command is whole");
  return std::exchange(words_, words_.subspan(1))[0];
}

void MockGpu::CreatePipeline() {
  const Word id = Next();
  const auto text = [&] { return std::string_view{std::bit_cast<const char*>(Next()), Next()}; };
  const std::string_view code = text();
  const std::string_view label = text();
  const auto [reads, writes] = pipelines_[id] = {.reads = Next(), .writes = Next()};
  Expect(reads + writes <= capabilities_.max_storage_buffers, "the bindings are within the limit");
  Expect(Occurrences(code, "<storage, read>") == reads &&
             Occurrences(code, "<storage, read_write>") == writes,
         "a layout matches its shader");
  Expect(Occurrences(code, kNameMark) + Occurrences(label, kNameMark) == 0,
         "no shader holds a name from the model");
  sink_(code);
}

void MockGpu::CreateBindGroup() {
  BindGroup& group = groups_[Next()];
  group.pipeline = Next();
  group.buffers.resize(Next());
  std::ranges::generate(group.buffers, [&] { return Next(); });
}

void MockGpu::Dispatch() {
  const auto& [id, pipeline] = *Find(pipelines_, Next());
  const BindGroup& group = Find(groups_, Next())->second;
  Expect(std::max(Next(), Next()) <= kMaxWorkgroupsPerAxis, "the grid is within the limit");
  Expect(group.pipeline == id && group.buffers.size() == 1 + pipeline.reads + pipeline.writes,
         "a bind group matches its pipeline");
  for (size_t binding = 0; binding < group.buffers.size(); ++binding) {
    const Buffer& buffer = Find(buffers_, group.buffers[binding])->second;
    Expect(buffer.is_uniform == (binding == 0), "a buffer has the usage of its binding");
    Expect(buffer.is_uniform || buffer.bytes <= capabilities_.max_binding_bytes,
           "a binding is within the limit");
    const bool is_alone = std::ranges::count(group.buffers, group.buffers[binding]) == 1;
    Expect(binding <= pipeline.reads || is_alone, "a buffer that is written is bound once");
  }
}

void MockGpu::Copy() {
  const auto [source, from, target, to, bytes] = std::array{Next(), Next(), Next(), Next(), Next()};
  Expect(source != target, "a copy is between two buffers");
  CheckRange(source, from, bytes);
  CheckRange(target, to, bytes);
}

std::span<std::byte> MockGpu::Transfer() {
  const auto [buffer, offset, address, bytes] = std::array{Next(), Next(), Next(), Next()};
  CheckRange(buffer, offset, bytes);
  return {std::bit_cast<std::byte*>(address), bytes};
}

void MockGpu::CheckRange(Word buffer, size_t offset, size_t bytes) {
  const size_t size = Find(buffers_, buffer)->second.bytes;
  Expect(offset % 4 == 0 && bytes % 4 == 0, "a transfer is of whole words");
  Expect(offset <= size && bytes <= size - offset, "a transfer is within its buffer");
}

}  // namespace sanderling
