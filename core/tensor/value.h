#ifndef SANDERLING_TENSOR_VALUE_H_
#define SANDERLING_TENSOR_VALUE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace sanderling {

// kNone is an empty optional or an omitted input. A full optional is simply what it holds.
enum class ValueKind : uint8_t { kNone, kTensor, kSequence, kMap };

// As "a tensor", for messages.
std::string ToString(ValueKind kind);

// Whatever flows between operators. Copies are cheap and share their contents.
class Value {
 public:
  Value();
  Value(Tensor tensor);
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  // `type` is that of the tensors inside, which an empty sequence could not tell.
  static Value Sequence(ElementType type, std::vector<Value> items);
  // From two vectors of one length.
  static Value Map(const Tensor& keys, const Tensor& values);

  ValueKind kind() const { return kind_; }
  bool is_tensor() const { return kind_ == ValueKind::kTensor; }
  // The element type of a tensor, of a sequence's tensors, or of a map's values.
  ElementType type() const { return tensor_.type(); }

  const Tensor& tensor() const { return tensor_; }
  Tensor& tensor() { return tensor_; }
  // The items of a sequence.
  std::span<const Value> items() const;
  // These two copy the list of items first, if another value shares it.
  void Insert(size_t position, const Value& item);
  void Erase(size_t position);

  const Tensor& map_keys() const { return (*items_)[0].tensor_; }
  const Tensor& map_values() const { return (*items_)[1].tensor_; }

  // This value if it owns its memory, else a copy that does, and so may outlive the kernel call.
  Value Owned() const;

 private:
  std::vector<Value>& OwnItems();

  ValueKind kind_ = ValueKind::kNone;
  Tensor tensor_;
  std::shared_ptr<std::vector<Value>> items_;
};

}  // namespace sanderling

#endif  // SANDERLING_TENSOR_VALUE_H_
