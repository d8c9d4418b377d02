#include "graph/attributes.h"

#include <array>
#include <charconv>
#include <typeinfo>

#include "graph/dim_expression.h"
#include "graph/op.h"

namespace sanderling {

OpAttributes::OpAttributes(std::initializer_list<OpAttribute> values) : is_complete_(true) {
  AddGroup(values);
}

// Two symbols may share a name, so an expression is known by its number.
void OpAttributes::Add(Dim dim) {
  if (dim.is_integer()) return AddInteger(dim.value());
  AddInteger(static_cast<int64_t>(DimAlgebra::Of(dim)->serial));
  text_ += '#';
}

void OpAttributes::Add(const Tensor& tensor) {
  if (tensor.count() > kMaxItems || tensor.type() == ElementType::kString) return LeaveOut();
  AddGroup({tensor.type(), tensor.shape()});
  AddBits(tensor.data(), tensor.byte_size());
}

void OpAttributes::Add(const OpPtr& op) {
  const Op& actual = *op;
  AddGroup({typeid(actual).name(), actual.attributes()});
}

void OpAttributes::Add(const OpAttributes& other) {
  Begin(other.text_);
  is_complete_ &= other.is_complete_;
}

void OpAttributes::AddGroup(std::initializer_list<OpAttribute> values) {
  Begin("(");
  for (const OpAttribute& value : values) value.write_(value.value_, *this);
  text_ += ')';
}

void OpAttributes::AddInteger(int64_t value) {
  std::array<char, 20> digits;
  Begin({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
}

void OpAttributes::AddBits(const void* data, size_t size) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  Begin("0x");
  while (size-- > 0) {
    const uint8_t byte = static_cast<const uint8_t*>(data)[size];
    text_ += kDigits[byte / 16];
    text_ += kDigits[byte % 16];
  }
}

// The length tells where it ends, whatever it holds.
void OpAttributes::AddText(std::string_view text) {
  AddInteger(std::ssize(text));
  text_.append("\"").append(text).append("\"");
}

void OpAttributes::LeaveOut() {
  Begin("...");
  is_complete_ = false;
}

void OpAttributes::Begin(std::string_view text) {
  if (!text_.empty() && text_.back() != '(' && text_.back() != '[') text_ += ',';
  text_ += text;
}

}  // namespace sanderling
