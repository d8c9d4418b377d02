#include "onnx/model_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "onnx/foreign_format.h"

namespace sanderling {
namespace {

using Message = ModelStream::Message;
using enum Message;

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

// The fields of onnx.proto through which a tensor can be reached.
constexpr struct {
  Message outer;
  uint8_t field;
  Message inner;
} kNested[] = {
    {kModel, 7, kGraph},         {kModel, 25, kFunction},   {kFunction, 7, kNode},
    {kFunction, 11, kAttribute}, {kGraph, 1, kNode},        {kGraph, 5, kTensor},
    {kGraph, 15, kSparse},       {kNode, 5, kAttribute},    {kAttribute, 5, kTensor},
    {kAttribute, 6, kGraph},     {kAttribute, 10, kTensor}, {kAttribute, 11, kGraph},
    {kAttribute, 22, kSparse},   {kAttribute, 23, kSparse}, {kSparse, 1, kTensor},
    {kSparse, 2, kTensor},
};

// training_info, value_info, and a node's doc_string and metadata_props, which hold stack traces.
constexpr std::pair<Message, uint8_t> kUnread[] = {
    {kModel, 20}, {kFunction, 12}, {kGraph, 13}, {kNode, 6}, {kNode, 9}};

constexpr uint64_t kRawData = 9;
// Packed floats have the same bytes as raw ones.
constexpr uint64_t kFloatData = 4;

// A length is written before it is known, as a varint padded to this size.
constexpr size_t kLengthBytes = 5;

}  // namespace

void ModelStream::Append(std::span<const std::byte> bytes) {
  if (!is_head_checked_) {
    const size_t count = std::min(bytes.size(), kFileHeadBytes - head_.size());
    head_.append(reinterpret_cast<const char*>(bytes.data()), count);
    if (head_.size() < kFileHeadBytes) return;
    bytes = bytes.subspan(count);
    CheckHead();
  }
  Parse(bytes);
}

void ModelStream::Finish() {
  if (head_.empty()) Fail(ErrorCode::kNotAModel, "the model file is empty");
  if (!is_head_checked_) CheckHead();
  if (open_.size() > 1 || state_ != State::kTag || varint_shift_ != 0) {
    const uint64_t expected =
        open_.size() > 1 ? open_[1].end : position_ + remaining_ + (remaining_ == 0 ? 1 : 0);
    Fail(ErrorCode::kNotAModel,
         "the model file is cut short: it has {} bytes, and needs {} or more", position_, expected);
  }
}

void ModelStream::CheckHead() {
  is_head_checked_ = true;
  const std::string_view verdict = ForeignFormat(head_);
  if (!verdict.empty()) {
    Fail(ErrorCode::kNotAModel, "the file is no ONNX model: it looks like {}", verdict);
  }
  Parse(std::as_bytes(std::span(head_)));
}

void ModelStream::Parse(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const bool is_varint =
        state_ == State::kTag || state_ == State::kNumber || state_ == State::kLength;
    const size_t count = is_varint ? 1 : std::min<uint64_t>(bytes.size(), remaining_);
    position_ += count;
    if (position_ > open_.back().end || varint_shift_ >= 64) FailMalformed();
    if (is_varint) {
      const auto byte = static_cast<uint64_t>(bytes[0]);
      varint_ |= (byte & 0x7f) << varint_shift_;
      varint_shift_ = byte < 0x80 ? 0 : varint_shift_ + 7;
      if (byte < 0x80) TakeVarint(std::exchange(varint_, 0));
    } else {
      if (state_ == State::kCopied) {
        skeleton_.append(reinterpret_cast<const char*>(bytes.data()), count);
      } else if (state_ == State::kPayload) {
        const Buffer& payload = *payloads_.back();
        std::memcpy(payload.data() + (payload.size() - remaining_), bytes.data(), count);
      }
      Expect(state_, remaining_ - count);
    }
    bytes = bytes.subspan(count);
    if (state_ == State::kTag && varint_shift_ == 0) CloseMessages();
  }
}

void ModelStream::TakeVarint(uint64_t value) {
  if (state_ == State::kLength) return TakeLength(value);
  if (state_ == State::kNumber) {
    Emit(value);
    state_ = State::kTag;
    return;
  }
  tag_ = value;
  const uint64_t type = tag_ & 7;
  if (tag_ < 8 || tag_ > UINT32_MAX) FailMalformed();
  if (type == kDelimited) {
    state_ = State::kLength;
    return;
  }
  Emit(tag_);
  if (type == kVarint) {
    state_ = State::kNumber;
  } else if (type == kFixed32 || type == kFixed64) {
    Expect(State::kCopied, type == kFixed32 ? 4 : 8);
  } else {
    FailMalformed();
  }
}

void ModelStream::TakeLength(uint64_t length) {
  const Message message = open_.back().message;
  const uint64_t field = tag_ >> 3;
  if (length > open_.back().end - position_ || length > UINT32_MAX) FailMalformed();

  for (const auto& [outer, unread] : kUnread) {
    if (outer == message && unread == field) return Expect(State::kDropped, length);
  }
  if (message == kTensor && (field == kRawData || (field == kFloatData && length > 0))) {
    const auto index = static_cast<uint32_t>(payloads_.size());
    payloads_.push_back(Buffer::Allocate(length));
    Emit((kRawData << 3) | kDelimited);
    Emit(sizeof(index));
    skeleton_.append(reinterpret_cast<const char*>(&index), sizeof(index));
    return Expect(State::kPayload, length);
  }
  Emit(tag_);
  for (const auto& [outer, nested, inner] : kNested) {
    if (outer != message || nested != field) continue;
    // Each level of subgraphs is a node, an attribute and a graph.
    if (open_.size() > 3 * kMaxNesting + 5) {
      Fail(ErrorCode::kLimitExceeded, "subgraphs are nested more than {} deep", kMaxNesting);
    }
    open_.push_back({inner, position_ + length, skeleton_.size()});
    skeleton_.append(kLengthBytes, '\0');
    state_ = State::kTag;
    return;
  }
  Emit(length);
  Expect(State::kCopied, length);
}

void ModelStream::Expect(State state, uint64_t length) {
  state_ = length > 0 ? state : State::kTag;
  remaining_ = length;
}

void ModelStream::CloseMessages() {
  for (; open_.back().end == position_; open_.pop_back()) {
    const size_t field = open_.back().length_field;
    const uint64_t length = skeleton_.size() - field - kLengthBytes;
    for (size_t i = 0; i < kLengthBytes; ++i) {
      const uint64_t more = i + 1 < kLengthBytes ? 0x80 : 0;
      skeleton_[field + i] = static_cast<char>(((length >> (7 * i)) & 0x7f) | more);
    }
  }
}

void ModelStream::Emit(uint64_t varint) {
  for (; varint >= 0x80; varint >>= 7) skeleton_ += static_cast<char>(varint | 0x80);
  skeleton_ += static_cast<char>(varint);
}

void ModelStream::FailMalformed() const {
  Fail(ErrorCode::kNotAModel, "the file is no ONNX model, or is damaged: byte {} breaks the format",
       position_ - 1);
}

}  // namespace sanderling
