#include "onnx/decode.h"

#include <cstring>
#include <utility>

#include "base/error.h"
#include "tensor/bit_packing.h"

namespace sanderling {
namespace {

using enum ElementType;

template <class T>
using Repeated = google::protobuf::RepeatedField<T>;

Shape ShapeOf(const Repeated<int64_t>& dims) { return Shape(std::span(dims.data(), dims.size())); }

// The numbers of a typed field, each of which holds one element or one byte of packed ones.
struct TypedField {
  template <class T>
  TypedField(const Repeated<T>& field)
      : data(reinterpret_cast<const std::byte*>(field.data())),
        count(field.size()),
        stride(sizeof(T)) {}

  const std::byte* data;
  size_t count;
  size_t stride;
};

TypedField TypedFieldOf(const onnx::TensorProto& proto, ElementType type) {
  if (type == kFloat32) return proto.float_data();
  if (type == kFloat64) return proto.double_data();
  if (type == kInt64) return proto.int64_data();
  if (type == kUint32 || type == kUint64) return proto.uint64_data();
  return proto.int32_data();
}

const std::shared_ptr<Buffer>& PayloadOf(const onnx::TensorProto& proto, const Payloads& payloads) {
  uint32_t index = 0;
  std::memcpy(&index, proto.raw_data().data(), sizeof(index));
  return payloads[index];
}

Tensor DecodeElements(const onnx::TensorProto& proto, const Payloads& payloads) {
  const ElementType type = ElementTypeFromCode(proto.data_type());
  const Shape shape = ShapeOf(proto.dims());
  const auto require_size = [&](size_t found, size_t needed, const char* unit) {
    Require(found == needed, "it holds {} {}, but {}{} needs {}", found, unit, type, shape, needed);
  };

  if (type == kString) {
    require_size(proto.string_data_size(), shape.Count(), "strings");
    const Tensor tensor(type, shape);
    for (int i = 0; i < proto.string_data_size(); ++i) tensor.SetString(i, proto.string_data(i));
    return tensor;
  }
  const size_t bytes = PackedSize(type, shape.Count());
  Tensor tensor;
  if (proto.has_raw_data()) {
    const std::shared_ptr<Buffer>& payload = PayloadOf(proto, payloads);
    require_size(payload->size(), bytes, "bytes");
    if (BitWidth(type) >= 8) {
      tensor = Tensor(type, shape, payload, payload->data());
    } else {
      tensor = Tensor(type, shape);
      std::memcpy(tensor.data(), payload->data(), bytes);
    }
  } else {
    const TypedField field = TypedFieldOf(proto, type);
    const size_t width = ByteWidth(type);
    // Elements that do not divide a byte are packed only as raw data.
    const bool is_unpacked = BitWidth(type) == 6;
    require_size(field.count, is_unpacked ? shape.Count() : bytes / width, "numbers");
    tensor = Tensor(type, shape);
    // The low bytes of a number come first.
    for (size_t i = 0; i < field.count; ++i) {
      std::memcpy(tensor.data() + i * width, field.data + i * field.stride, width);
      if (is_unpacked) tensor.data<uint8_t>()[i] &= 0b111111;
    }
    if (is_unpacked) return tensor;
  }
  UnpackInPlace(tensor);
  return tensor;
}

// The type inside any sequences and optionals.
const onnx::TypeProto* Innermost(const onnx::TypeProto* proto) {
  if (proto->has_optional_type()) return Innermost(&proto->optional_type().elem_type());
  if (proto->has_sequence_type()) return Innermost(&proto->sequence_type().elem_type());
  return proto;
}

[[noreturn]] void BlameTensor(const onnx::TensorProto& proto, Error error) {
  if (error.code() == ErrorCode::kOperatorFailed) error.set_code(ErrorCode::kInvalidModel);
  error.AddContext(proto.name().empty() ? "a tensor" : Format("tensor \"{}\"", proto.name()));
  throw error;
}

}  // namespace

size_t StoredSize(const onnx::TensorProto& proto) {
  try {
    return PackedSize(ElementTypeFromCode(proto.data_type()), ShapeOf(proto.dims()).Count());
  } catch (const Error& error) {
    BlameTensor(proto, error);
  }
}

Tensor DecodeTensor(const onnx::TensorProto& proto, const Payloads& payloads) {
  try {
    return DecodeElements(proto, payloads);
  } catch (const Error& error) {
    BlameTensor(proto, error);
  }
}

Tensor DecodeTensor(const onnx::SparseTensorProto& proto, const Payloads& payloads) {
  const Tensor values = DecodeTensor(proto.values(), payloads);
  const Tensor indices = DecodeTensor(proto.indices(), payloads);
  const Tensor dense = Tensor::Zeros(values.type(), ShapeOf(proto.dims()));
  // An index is either a position in the flattened tensor or a row of coordinates.
  const Shape extents =
      indices.rank() == 2 ? dense.shape() : Shape{static_cast<int64_t>(dense.count())};
  Require(indices.count() == uint64_t{values.count()} * extents.size(),
          "the sparse tensor \"{}\" has {} values but indices of shape {}", proto.values().name(),
          values.count(), indices.shape());
  const size_t width = ByteWidth(values.type());
  for (size_t i = 0; i < values.count(); ++i) {
    int64_t position = 0;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      const int64_t index = indices.IntAt(i * extents.size() + axis);
      Require(index >= 0 && index < extents[axis],
              "the sparse tensor \"{}\" has the index {}, outside its shape {}",
              proto.values().name(), index, dense.shape());
      position = position * extents[axis] + index;
    }
    std::memcpy(dense.data() + position * width, values.data() + i * width, width);
  }
  dense.AdoptStrings();
  return dense;
}

std::optional<Tensor> PackedNibbles(const onnx::TensorProto& proto, const Payloads& payloads) {
  if (!proto.has_raw_data()) return std::nullopt;
  const std::shared_ptr<Buffer>& payload = PayloadOf(proto, payloads);
  if (payload->size() != StoredSize(proto)) return std::nullopt;
  Shape shape = ShapeOf(proto.dims());
  if (BitWidth(ElementTypeFromCode(proto.data_type())) != 4 || shape.empty() ||
      shape.back() % 2 != 0) {
    return std::nullopt;
  }
  shape.back() /= 2;
  return Tensor(kUint8, shape, payload, payload->data());
}

Fact DecodeType(const onnx::TypeProto& proto, FunctionRef<Dim(const std::string&)> free_size) {
  switch (proto.value_case()) {
    case onnx::TypeProto::kTensorType:
      break;
    case onnx::TypeProto::kOptionalType:
      return DecodeType(proto.optional_type().elem_type(), free_size).AsOptional();
    case onnx::TypeProto::kSequenceType:
      return Fact::Sequence(DecodeType(proto.sequence_type().elem_type(), free_size).type());
    case onnx::TypeProto::kMapType:
      return Fact::Map(DecodeType(proto.map_type().value_type(), free_size).type());
    case onnx::TypeProto::VALUE_NOT_SET:
      Fail(ErrorCode::kInvalidModel, "it has no type");
    default:
      Fail(ErrorCode::kUnsupported, "sparse and opaque values cannot be inputs or outputs");
  }
  const onnx::TypeProto::Tensor& tensor = proto.tensor_type();
  const ElementType type = ElementTypeFromCode(tensor.elem_type());
  if (!tensor.has_shape()) return Fact::Unranked(type);
  Dims dims;
  for (const auto& dim : tensor.shape().dim()) {
    // Some exporters write a free size as -1.
    const bool is_fixed = dim.has_dim_value() && dim.dim_value() >= 0;
    dims.push_back(is_fixed ? dim.dim_value() : free_size(dim.dim_param()));
  }
  return {type, std::move(dims)};
}

ElementType DecodeKeyType(const onnx::TypeProto& proto) {
  const onnx::TypeProto& inner = *Innermost(&proto);
  return inner.has_map_type() ? ElementTypeFromCode(inner.map_type().key_type()) : kUndefined;
}

}  // namespace sanderling
