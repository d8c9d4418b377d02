#include "tensor/value.h"

#include <utility>

#include "base/error.h"

namespace sanderling {

std::string ToString(ValueKind kind) {
  switch (kind) {
    case ValueKind::kTensor:
      return "a tensor";
    case ValueKind::kSequence:
      return "a sequence";
    case ValueKind::kMap:
      return "a map";
    case ValueKind::kNone:
      break;
  }
  return "nothing";
}

Value::Value() = default;
Value::Value(Tensor tensor) : kind_(ValueKind::kTensor), tensor_(std::move(tensor)) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value Value::Sequence(ElementType type, std::vector<Value> items) {
  for (Value& item : items) {
    if (item.is_tensor() && !item.tensor_.buffer()) item = item.Owned();
  }
  Value sequence(Tensor(type, {0}, nullptr, nullptr));
  sequence.kind_ = ValueKind::kSequence;
  sequence.items_ = std::make_shared<const std::vector<Value>>(std::move(items));
  return sequence;
}

Value Value::Map(const Tensor& keys, const Tensor& values) {
  Require(keys.count() == values.count(), "a map has {} keys but {} values", keys.count(),
          values.count());
  Value map = Sequence(values.type(), {keys, values});
  map.kind_ = ValueKind::kMap;
  return map;
}

std::span<const Value> Value::items() const {
  if (kind_ != ValueKind::kSequence) return {};
  return *items_;
}

Value Value::Owned() const {
  if (is_tensor() && !tensor_.buffer()) return tensor_.Clone();
  return *this;
}

}  // namespace sanderling
