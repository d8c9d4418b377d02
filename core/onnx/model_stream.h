#ifndef SANDERLING_ONNX_MODEL_STREAM_H_
#define SANDERLING_ONNX_MODEL_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tensor/buffer.h"

namespace sanderling {

// The bytes of each tensor. In a skeleton, a tensor's raw_data is a uint32 index into them.
using Payloads = std::vector<std::shared_ptr<Buffer>>;

// Splits a model file, as it arrives, into the payloads of its tensors and a skeleton: the same
// ModelProto without them. Protobuf then parses the skeleton, and never sees or copies a weight.
class ModelStream {
 public:
  enum class Message : uint8_t { kModel, kFunction, kGraph, kNode, kAttribute, kSparse, kTensor };

  void Append(std::span<const std::byte> bytes);
  // Fails unless the file ends here.
  void Finish();

  const std::string& skeleton() const { return skeleton_; }
  Payloads& payloads() { return payloads_; }

 private:
  // What the next bytes are.
  enum class State : uint8_t { kTag, kNumber, kLength, kCopied, kDropped, kPayload };

  // A message that may have tensors inside, and whose end has not come yet.
  struct Open {
    Message message;
    uint64_t end;         // In the file.
    size_t length_field;  // In the skeleton.
  };

  void CheckHead();
  void Parse(std::span<const std::byte> bytes);
  void TakeVarint(uint64_t value);
  void TakeLength(uint64_t length);
  void Expect(State state, uint64_t length);
  void CloseMessages();
  void Emit(uint64_t varint);
  [[noreturn]] void FailMalformed() const;

  std::string head_;  // Held back until it tells what kind of file this is.
  bool is_head_checked_ = false;
  uint64_t position_ = 0;
  State state_ = State::kTag;
  uint64_t tag_ = 0;
  uint64_t varint_ = 0;
  int varint_shift_ = 0;
  uint64_t remaining_ = 0;
  std::vector<Open> open_{{Message::kModel, UINT64_MAX, 0}};
  std::string skeleton_;
  Payloads payloads_;
};

}  // namespace sanderling

#endif  // SANDERLING_ONNX_MODEL_STREAM_H_
