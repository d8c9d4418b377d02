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
  sequence.items_ = std::make_shared<std::vector<Value>>(std::move(items));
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

std::vector<Value>& Value::OwnItems() {
  if (items_.use_count() > 1) items_ = std::make_shared<std::vector<Value>>(*items_);
  return *items_;
}

void Value::Insert(size_t position, const Value& item) {
  std::vector<Value>& items = OwnItems();
  items.insert(items.begin() + static_cast<ptrdiff_t>(position), item.Owned());
}

void Value::Erase(size_t position) {
  std::vector<Value>& items = OwnItems();
  items.erase(items.begin() + static_cast<ptrdiff_t>(position));
}

Value Value::Owned() const {
  if (is_tensor() && !tensor_.buffer()) return tensor_.Clone();
  return *this;
}

}  // namespace sanderling
