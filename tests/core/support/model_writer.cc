#include "support/model_writer.h"

#include <bit>
#include <utility>

#include "tensor/bit_packing.h"

// Field numbers are those of onnx.proto.
namespace sanderling {
namespace {

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string IntField(int field, int64_t value) { return Varint(field << 3) + Varint(value); }

std::string BytesField(int field, std::string_view bytes) {
  return Varint(field << 3 | 2) + Varint(bytes.size()) + std::string(bytes);
}

std::string FloatField(int field, float value) {
  const auto bytes = std::bit_cast<std::array<char, 4>>(value);
  return Varint(field << 3 | 5) + std::string(bytes.begin(), bytes.end());
}

std::string TensorTypeProto(ElementType type, const DeclaredShape* shape) {
  std::string bytes = IntField(1, static_cast<int>(type));
  if (shape != nullptr) {
    std::string dims;
    for (const auto& [size, name] : *shape) {
      dims += BytesField(1, size >= 0      ? IntField(1, size)
                            : name.empty() ? ""
                                           : BytesField(2, name));
    }
    bytes += BytesField(2, dims);
  }
  return BytesField(1, bytes);
}

enum AttributeType : uint8_t {
  kFloat = 1,
  kInt,
  kString,
  kTensor,
  kGraph,
  kFloats,
  kInts,
  kStrings
};

std::string Header(std::string_view name, AttributeType type) {
  return BytesField(1, name) + IntField(20, type);
}

std::string OpsetImport(std::string_view domain, int version) {
  return BytesField(8, BytesField(1, domain) + IntField(2, version));
}

}  // namespace

std::string TensorProto(const Tensor& tensor) {
  std::string bytes;
  for (const int64_t size : tensor.shape()) bytes += IntField(1, size);
  bytes += IntField(2, static_cast<int>(tensor.type()));
  if (tensor.type() == ElementType::kString) {
    for (size_t i = 0; i < tensor.count(); ++i) bytes += BytesField(6, tensor.StringAt(i));
    return bytes;
  }
  const Tensor packed = Packed(tensor);
  return bytes + BytesField(9, {packed.data<char>(), PackedSize(tensor.type(), tensor.count())});
}

Attribute::Attribute(std::string_view name, int value) : Attribute(name, int64_t{value}) {}
Attribute::Attribute(std::string_view name, int64_t value)
    : bytes_(Header(name, kInt) + IntField(3, value)) {}
Attribute::Attribute(std::string_view name, ElementType value)
    : Attribute(name, static_cast<int>(value)) {}
Attribute::Attribute(std::string_view name, double value)
    : bytes_(Header(name, kFloat) + FloatField(2, static_cast<float>(value))) {}
Attribute::Attribute(std::string_view name, const char* value)
    : Attribute(name, std::string(value)) {}
Attribute::Attribute(std::string_view name, const std::string& value)
    : bytes_(Header(name, kString) + BytesField(4, value)) {}
Attribute::Attribute(std::string_view name, const Tensor& value)
    : bytes_(Header(name, kTensor) + BytesField(5, TensorProto(value))) {}
Attribute::Attribute(std::string_view name, const GraphWriter& value)
    : bytes_(Header(name, kGraph) + BytesField(6, value.GraphBytes())) {}

Attribute::Attribute(std::string_view name, const std::vector<float>& values)
    : bytes_(Header(name, kFloats)) {
  for (const float value : values) bytes_ += FloatField(7, value);
}

Attribute::Attribute(std::string_view name, const Ints& values) : bytes_(Header(name, kInts)) {
  for (const int64_t value : values) bytes_ += IntField(8, value);
}

Attribute::Attribute(std::string_view name, const std::vector<std::string>& values)
    : bytes_(Header(name, kStrings)) {
  for (const std::string& value : values) bytes_ += BytesField(9, value);
}

GraphWriter::GraphWriter(std::shared_ptr<Model> model)
    : model_(std::move(model)), bytes_(BytesField(2, "graph")) {}

ValueName GraphWriter::NewName() { return "v" + std::to_string(model_->name_count++); }

ValueName GraphWriter::TypedInput(const std::string& type) {
  ValueName name = NewName();
  bytes_ += BytesField(11, BytesField(1, name) + BytesField(2, type));
  return name;
}

ValueName GraphWriter::Input(ElementType type, const DeclaredShape& shape) {
  return TypedInput(TensorTypeProto(type, &shape));
}

ValueName GraphWriter::InputLike(const Tensor& tensor) {
  return Input(tensor.type(), DeclaredShape(tensor.shape().begin(), tensor.shape().end()));
}

ValueName GraphWriter::UnrankedInput(ElementType type) {
  return TypedInput(TensorTypeProto(type, nullptr));
}

ValueName GraphWriter::MapInput(ElementType keys, ElementType values) {
  return TypedInput(BytesField(5, IntField(1, static_cast<int64_t>(keys)) +
                                      BytesField(2, TensorTypeProto(values, nullptr))));
}

ValueName GraphWriter::Constant(const Tensor& tensor) {
  ValueName name = NewName();
  bytes_ += BytesField(5, BytesField(8, name) + TensorProto(tensor));
  return name;
}

ValueName GraphWriter::Add(std::string_view op_type, const ValueNames& inputs,
                           const AttributeList& attributes) {
  return AddNode(op_type, inputs, attributes, 1)[0];
}

ValueNames GraphWriter::AddNode(std::string_view op_type, const ValueNames& inputs,
                                const AttributeList& attributes, size_t output_count) {
  std::string node;
  for (const ValueName& input : inputs) node += BytesField(1, input);
  ValueNames outputs(output_count);
  for (ValueName& output : outputs) {
    output = NewName();
    node += BytesField(2, output);
  }
  if (const size_t dot = op_type.rfind('.'); dot != std::string_view::npos) {
    node += BytesField(7, *model_->domains.emplace(op_type.substr(0, dot)).first);
    op_type.remove_prefix(dot + 1);
  }
  node += BytesField(4, op_type);
  for (const Attribute& attribute : attributes) node += BytesField(5, attribute.bytes());
  bytes_ += BytesField(1, node);
  return outputs;
}

void GraphWriter::Output(const ValueName& name, ElementType type, const DeclaredShape& shape) {
  bytes_ += BytesField(12, BytesField(1, name) + BytesField(2, TensorTypeProto(type, &shape)));
}

void GraphWriter::Output(const ValueName& name) { bytes_ += BytesField(12, BytesField(1, name)); }

ModelWriter::ModelWriter(int opset, int ml_opset)
    : GraphWriter(std::make_shared<Model>()), opset_(opset), ml_opset_(ml_opset) {}

std::string ModelWriter::Bytes() const {
  constexpr int kIrVersion = 10;
  std::string bytes =
      IntField(1, kIrVersion) + BytesField(7, GraphBytes()) + OpsetImport("", opset_);
  for (const std::string& domain : model().domains) {
    bytes += OpsetImport(domain, domain == "ai.onnx.ml" ? ml_opset_ : 1);
  }
  return bytes;
}

}  // namespace sanderling
