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

}  // namespace

ChargeTo::ChargeTo(std::shared_ptr<MemoryAccount> account)
    : previous_(std::exchange(current_account, std::move(account))) {}

ChargeTo::~ChargeTo() { current_account = std::move(previous_); }

std::shared_ptr<Buffer> Buffer::Allocate(size_t size) { return std::make_shared<Buffer>(size); }

Buffer::Buffer(size_t size)
    : size_(CheckedBytes({size})), serial_(++last_serial), account_(current_account) {
  if (account_ && size > account_->limit - account_->used) {
    Fail(ErrorCode::kOutOfMemory,
         "{} more bytes are needed, but the session holds {} and its memoryLimit is {}", size,
         account_->used, account_->limit);
  }
  data_ =
      static_cast<std::byte*>(std::aligned_alloc(kAlignment, RoundUp(size + kPadding, kAlignment)));
  if (data_ == nullptr) Fail(ErrorCode::kOutOfMemory, "there is no memory left for {} bytes", size);
  std::memset(data_ + size, 0, kPadding);
  if (account_) {
    account_->used += size;
    account_->peak = std::max(account_->peak, account_->used);
  }
}

Buffer::~Buffer() {
  std::free(data_);
  if (account_) account_->used -= size_;
}

StringHandle Buffer::KeepString(std::string_view text) {
  return text.empty() ? nullptr : &strings_.emplace_front(text);
}

}  // namespace sanderling
