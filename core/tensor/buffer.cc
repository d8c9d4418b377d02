#include "tensor/buffer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/checked.h"
#include "base/error.h"

namespace sanderling {
namespace {

constinit std::shared_ptr<MemoryAccount> current_account;
uint64_t last_serial = 0;

void Reclaim(const MemoryAccount* account) {
  if (account != nullptr && account->reclaim) account->reclaim();
}

void CheckRoom(const MemoryAccount* account, size_t bytes) {
  const auto fits = [&] { return account == nullptr || bytes <= account->limit - account->used; };
  if (!fits()) Reclaim(account);
  if (fits()) return;
  Fail(ErrorCode::kOutOfMemory,
       "{} more bytes are needed, but the session holds {} and its memoryLimit is {}", bytes,
       account->used, account->limit);
}

void Charge(MemoryAccount* account, size_t bytes) {
  if (account == nullptr) return;
  account->used += bytes;
  account->peak = std::max(account->peak, account->used);
}

#ifdef __EMSCRIPTEN__
// Emscripten's aligned_alloc looks for more room than it keeps, so a weight that is packed would
// never fit where one of its size was freed, and loading would take twice the memory.
std::byte* AllocateAligned(size_t bytes) {
  auto* const block = static_cast<std::byte*>(std::malloc(bytes + Buffer::kAlignment));
  if (block == nullptr) return nullptr;
  const size_t gap = Buffer::kAlignment - reinterpret_cast<uintptr_t>(block) % Buffer::kAlignment;
  block[gap - 1] = static_cast<std::byte>(gap);
  return block + gap;
}

void FreeAligned(std::byte* data) { std::free(data - std::to_integer<size_t>(data[-1])); }
#else
// With no gap, in which the sanitizers would miss a stray access.
std::byte* AllocateAligned(size_t bytes) {
  return static_cast<std::byte*>(std::aligned_alloc(Buffer::kAlignment, bytes));
}

void FreeAligned(std::byte* data) { std::free(data); }
#endif

size_t CostOf(std::string_view text) { return sizeof(std::string) + text.size(); }

}  // namespace

ChargeTo::ChargeTo(std::shared_ptr<MemoryAccount> account)
    : previous_(std::exchange(current_account, std::move(account))) {}

ChargeTo::~ChargeTo() { current_account = std::move(previous_); }

std::shared_ptr<Buffer> Buffer::Allocate(size_t size) { return std::make_shared<Buffer>(size); }

Buffer::Buffer(size_t size)
    : size_(CheckedBytes({size})), serial_(++last_serial), account_(current_account) {
  CheckRoom(account_.get(), size);
  const size_t padded = RoundUp(size + kPadding, kAlignment);
  data_ = AllocateAligned(padded);
  if (data_ == nullptr) {
    Reclaim(account_.get());
    data_ = AllocateAligned(padded);
  }
  if (data_ == nullptr) Fail(ErrorCode::kOutOfMemory, "there is no memory left for {} bytes", size);
  std::memset(data_ + size, 0, kPadding);
  Charge(account_.get(), size);
}

Buffer::Buffer(size_t size, OnDevice /*tag*/)
    : size_(CheckedBytes({size})), serial_(++last_serial), account_(current_account) {
  CheckRoom(account_.get(), size);
  Charge(account_.get(), size);
}

Buffer::~Buffer() {
  if (data_ != nullptr) FreeAligned(data_);
  if (!account_) return;
  account_->used -= size_;
  for (const std::string& text : strings_) account_->used -= CostOf(text);
}

StringHandle Buffer::KeepString(std::string_view text) {
  if (text.empty()) return nullptr;
  CheckRoom(account_.get(), CostOf(text));
  strings_.emplace_front(text);
  Charge(account_.get(), CostOf(text));
  return &strings_.front();
}

}  // namespace sanderling
