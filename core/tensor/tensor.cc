#include "tensor/tensor.h"

#include <cstring>
#include <utility>

#include "base/checked.h"
#include "base/error.h"

namespace sanderling {

using enum ElementType;

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor&) = default;
Tensor::Tensor(Tensor&&) noexcept = default;
Tensor& Tensor::operator=(const Tensor&) = default;
Tensor& Tensor::operator=(Tensor&&) noexcept = default;
Tensor::~Tensor() = default;

Tensor::Tensor(ElementType type, const Shape& shape) : Tensor(type, shape, nullptr, nullptr) {
  buffer_ = Buffer::Allocate(CheckedBytes({count_, ByteWidth(type)}));
  data_ = buffer_->data();
  if (type == kString) std::memset(data_, 0, byte_size());
}

Tensor::Tensor(ElementType type, const Shape& shape, std::shared_ptr<Buffer> buffer,
               std::byte* data)
    : type_(type), count_(shape.Count()), data_(data), buffer_(std::move(buffer)), shape_(shape) {}

Tensor Tensor::Zeros(ElementType type, const Shape& shape) {
  Tensor tensor(type, shape);
  std::memset(tensor.data_, 0, tensor.byte_size());
  return tensor;
}

Tensor Tensor::Copy(ElementType type, const Shape& shape, const void* elements) {
  Tensor tensor(type, shape);
  if (tensor.count_ > 0) std::memcpy(tensor.data_, elements, tensor.byte_size());
  tensor.AdoptStrings();
  return tensor;
}

int64_t Tensor::IntAt(size_t index) const {
  switch (type_) {
    case kInt64:
    case kUint64:
      return data<int64_t>()[index];
    case kInt32:
      return data<int32_t>()[index];
    case kUint32:
      return data<uint32_t>()[index];
    case kInt16:
      return data<int16_t>()[index];
    case kUint16:
      return data<uint16_t>()[index];
    default:
      break;
  }
  Require(IsInteger(type_) || type_ == kBool, "integers are needed, but the type is {}", type_);
  if (IsSignedInteger(type_)) return data<int8_t>()[index];
  return data<uint8_t>()[index];
}

double Tensor::NumberAt(size_t index) const {
  if (type_ == kFloat32) return data<float>()[index];
  if (type_ == kFloat64) return data<double>()[index];
  if (type_ == kUint64) return static_cast<double>(data<uint64_t>()[index]);
  return static_cast<double>(IntAt(index));
}

Ints Tensor::ToInts() const {
  Ints values(count_);
  for (size_t i = 0; i < count_; ++i) values[i] = IntAt(i);
  return values;
}

std::string_view Tensor::StringAt(size_t index) const {
  const StringHandle handle = data<StringHandle>()[index];
  return handle != nullptr ? *handle : std::string_view();
}

void Tensor::SetString(size_t index, std::string_view text) const {
  data<StringHandle>()[index] = buffer_->KeepString(text);
}

void Tensor::AdoptStrings() const {
  if (type_ != kString) return;
  for (size_t i = 0; i < count_; ++i) SetString(i, StringAt(i));
}

Tensor Tensor::Reshaped(const Shape& shape) const {
  Require(shape.Count() == count_, "a tensor of shape {} cannot take the shape {}", shape_, shape);
  return {type_, shape, buffer_, data_};
}

Tensor Tensor::Row(size_t index) const {
  const Shape row(std::span<const int64_t>(shape_).subspan(1));
  return {type_, row, buffer_, data_ + index * row.Count() * ByteWidth(type_)};
}

Tensor Tensor::Clone() const { return Copy(type_, shape_, data_); }

void Tensor::Rebind(std::shared_ptr<Buffer> buffer, std::byte* data) {
  buffer_ = std::move(buffer);
  data_ = data;
}

bool Identical(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type() || a.shape() != b.shape()) return false;
  if (a.data() == b.data() || a.count() == 0) return true;
  if (a.type() != kString) return std::memcmp(a.data(), b.data(), a.byte_size()) == 0;
  for (size_t i = 0; i < a.count(); ++i) {
    if (a.StringAt(i) != b.StringAt(i)) return false;
  }
  return true;
}

}  // namespace sanderling
