#include "gpu/commands.h"

#include <bit>
#include <utility>

#include "base/checked.h"

namespace sanderling::gpu {
namespace {

Word Address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

size_t WholeWords(size_t bytes) { return RoundUp<size_t>(bytes, 4); }

}  // namespace

Id Commands::CreateBuffer(size_t bytes, bool is_uniform) {
  const Id id = NewId();
  // Shaders read whole vectors of four words.
  Add(Opcode::kCreateBuffer, {id, RoundUp<size_t>(bytes, 16), is_uniform ? 1u : 0u});
  return id;
}

Id Commands::CreatePipeline(std::string code, std::string_view label, size_t reads, size_t writes) {
  const auto text = std::make_shared<const std::string>(std::move(code));
  owners_.push_back(text);
  const Id id = NewId();
  Add(Opcode::kCreatePipeline,
      {id, Address(text->data()), text->size(), Address(&label[0]), label.size(), reads, writes});
  return id;
}

Id Commands::CreateBindGroup(Id pipeline, std::span<const Id> buffers) {
  const Id id = NewId();
  words_.reserve(std::bit_ceil(words_.size() + 4 + buffers.size()));
  Add(Opcode::kCreateBindGroup, {id, pipeline, buffers.size()});
  words_.insert(words_.end(), buffers.begin(), buffers.end());
  return id;
}

void Commands::Write(Id buffer, std::span<const std::byte> bytes,
                     std::shared_ptr<const void> owner) {
  owners_.push_back(std::move(owner));
  Add(Opcode::kWrite, {buffer, 0, Address(bytes.data()), WholeWords(bytes.size())});
}

void Commands::Write(Id buffer, std::vector<uint32_t> words) {
  const auto owner = std::make_shared<const std::vector<uint32_t>>(std::move(words));
  Write(buffer, std::as_bytes(std::span(*owner)), owner);
}

void Commands::Dispatch(Id pipeline, Id group, uint32_t x, uint32_t y) {
  AddWork(Opcode::kDispatch, {pipeline, group, x, y});
}

void Commands::Copy(Id source, size_t source_offset, Id target, size_t target_offset,
                    size_t bytes) {
  AddWork(Opcode::kCopy, {source, source_offset, target, target_offset, WholeWords(bytes)});
}

void Commands::Read(Id buffer, std::span<std::byte> bytes) {
  AddWork(Opcode::kRead, {buffer, 0, Address(bytes.data()), WholeWords(bytes.size())});
}

void Commands::Submit(double* times) {
  if (has_work_) {
    Add(Opcode::kSubmit, {Address(times)});
    has_work_ = false;
    ++batch_;
  }
  words_.insert(words_.end(), retired_.begin(), retired_.end());
  retired_.clear();
}

std::span<const Word> Commands::Take() {
  taken_owners_.clear();
  taken_words_.clear();
  Submit();
  taken_owners_.swap(owners_);
  taken_words_.swap(words_);
  return taken_words_;
}

// A failure to allocate leaves no half of a command.
void Commands::Add(Opcode opcode, std::initializer_list<Word> operands) {
  words_.reserve(std::bit_ceil(words_.size() + 1 + operands.size()));
  words_.push_back(static_cast<Word>(opcode));
  for (const Word operand : operands) words_.push_back(operand);
}

void Commands::AddWork(Opcode opcode, std::initializer_list<Word> operands) {
  Add(opcode, operands);
  has_work_ = true;
}

Id Commands::NewId() {
  retired_.reserve(std::bit_ceil(retired_.size() + 2 * (live_objects_ + 1)));
  ++live_objects_;
  return ++last_id_;
}

void Commands::Retire(Opcode opcode, Id id) {
  --live_objects_;
  retired_.push_back(static_cast<Word>(opcode));
  retired_.push_back(id);
}

}  // namespace sanderling::gpu
