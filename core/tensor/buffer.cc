#include "tensor/buffer.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/checked.h"
#include "base/error.h"

namespace sanderling {
namespace {

constinit std::shared_ptr<MemoryAccount> current_account;
uint64_t last_serial = 0;

void CheckRoom(const MemoryAccount* account, size_t bytes) {
  if (account == nullptr || bytes <= account->limit - account->used) return;
  Fail(ErrorCode::kOutOfMemory,
       "{} more bytes are needed, but the session holds {} and its memoryLimit is {}", bytes,
       account->used, account->limit);
}

void Charge(MemoryAccount* account, size_t bytes) {
  if (account == nullptr) return;
  account->used += bytes;
  account->peak = std::max(account->peak, account->used);
}

size_t CostOf(std::string_view text) { return sizeof(std::string) + text.size(); }

}  // namespace

ChargeTo::ChargeTo(std::shared_ptr<MemoryAccount> account)
    : previous_(std::exchange(current_account, std::move(account))) {}

ChargeTo::~ChargeTo() { current_account = std::move(previous_); }

std::shared_ptr<Buffer> Buffer::Allocate(size_t size) { return std::make_shared<Buffer>(size); }

Buffer::Buffer(size_t size)
    : size_(CheckedBytes({size})), serial_(++last_serial), account_(current_account) {
  CheckRoom(account_.get(), size);
  data_ =
      static_cast<std::byte*>(std::aligned_alloc(kAlignment, RoundUp(size + kPadding, kAlignment)));
  if (data_ == nullptr) Fail(ErrorCode::kOutOfMemory, "there is no memory left for {} bytes", size);
  std::memset(data_ + size, 0, kPadding);
  Charge(account_.get(), size);
}

Buffer::~Buffer() {
  std::free(data_);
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
