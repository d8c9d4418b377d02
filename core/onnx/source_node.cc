#include "onnx/source_node.h"

#include <algorithm>

#include "onnx/decode.h"
#include "onnx/graph_import.h"

namespace sanderling {
namespace {

using Attribute = onnx::AttributeProto;

const Attribute* FindAny(const NodeContext& node, std::string_view name) {
  const auto found = std::ranges::find(node.attributes, name, &Attributes::value_type::first);
  return found != node.attributes.end() ? found->second : nullptr;
}

// Files of IR 1 leave the type out.
Attribute::AttributeType TypeOf(const Attribute& attribute) {
  if (attribute.type() != Attribute::UNDEFINED) return attribute.type();
  if (attribute.has_f()) return Attribute::FLOAT;
  if (attribute.has_i()) return Attribute::INT;
  if (attribute.has_s()) return Attribute::STRING;
  if (attribute.has_t()) return Attribute::TENSOR;
  if (attribute.has_g()) return Attribute::GRAPH;
  if (attribute.floats_size() > 0) return Attribute::FLOATS;
  return attribute.strings_size() > 0 ? Attribute::STRINGS : Attribute::INTS;
}

const Attribute& Get(const NodeContext& node, std::string_view name,
                     Attribute::AttributeType type) {
  const Attribute* attribute = FindAny(node, name);
  if (attribute == nullptr) Fail(ErrorCode::kInvalidModel, "the attribute \"{}\" is missing", name);
  if (TypeOf(*attribute) != type) {
    Fail(ErrorCode::kInvalidModel, "the attribute \"{}\" is of type {}, but must be {}", name,
         Attribute::AttributeType_Name(TypeOf(*attribute)), Attribute::AttributeType_Name(type));
  }
  return *attribute;
}

const Attribute& GetList(const NodeContext& node, std::string_view name,
                         Attribute::AttributeType type) {
  return FindAny(node, name) != nullptr ? Get(node, name, type) : Attribute::default_instance();
}

constexpr auto kUnknownSize = [](const std::string& /*name*/) { return Dim::Unknown(); };

Tensor StringTensor(const Shape& shape, const std::vector<std::string>& strings) {
  const Tensor tensor(ElementType::kString, shape);
  for (size_t i = 0; i < strings.size(); ++i) tensor.SetString(i, strings[i]);
  return tensor;
}

std::optional<Shape> DeclaredShape(
    const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& values, size_t index) {
  if (index >= values.size()) return std::nullopt;
  const onnx::TypeProto::Tensor& tensor = values[static_cast<int>(index)].type().tensor_type();
  if (!tensor.has_shape() || tensor.shape().dim_size() >= kMaxRank) return std::nullopt;
  Shape shape;
  for (const auto& dim : tensor.shape().dim()) {
    shape.push_back(std::clamp<int64_t>(dim.dim_value(), 0, kMaxElements));
  }
  return shape;
}

std::unique_ptr<Graph> ImportBody(const onnx::GraphProto& proto, const Facts& arguments,
                                  const std::vector<std::string_view>& free_names,
                                  const Scope& outer) {
  auto body = std::make_unique<Graph>();
  Builder builder;
  Wires inputs;
  for (const Fact& fact : arguments) inputs.push_back(body->AddInput(fact, ""));
  Scope captured = outer.Inner(builder);
  for (const std::string_view name : free_names) {
    const Fact& fact = outer.Find(name)->fact;
    const Wire wire =
        fact.constant() != nullptr ? builder.Constant(*fact.constant()) : body->AddInput(fact, "");
    Builder::Name(wire, std::string(name));
    captured.values[name] = wire;
  }
  Scope scope = outer.Inner(builder);
  scope.outer = &captured;
  try {
    const Wires outputs = ImportSubgraph(proto, inputs, scope);
    body->Complete(std::move(builder), outputs);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOperatorFailed) throw;
    body->set_fault(error);
  }
  return body;
}

}  // namespace

SourceNode::SourceNode(NodeContext& context, Builder& builder, Wires inputs)
    : context_(context), builder_(builder), inputs_(std::move(inputs)) {}

std::string_view SourceNode::op_type() const { return context_.proto.op_type(); }

bool SourceNode::trusts_sizes() const { return context_.scope.trusts_sizes; }

int SourceNode::opset() const { return context_.definition.opset; }

size_t SourceNode::output_count() const {
  size_t count = context_.proto.output_size();
  while (count > 0 && !wants(count - 1)) --count;
  return count;
}

bool SourceNode::wants(size_t output) const {
  return output < context_.proto.output_size() && !context_.proto.output(output).empty();
}

bool SourceNode::Has(std::string_view name) const { return FindAny(context_, name) != nullptr; }

int64_t SourceNode::Int(std::string_view name) const {
  return Get(context_, name, Attribute::INT).i();
}

int64_t SourceNode::Int(std::string_view name, int64_t fallback) const {
  return Has(name) ? Int(name) : fallback;
}

bool SourceNode::Flag(std::string_view name, bool fallback) const {
  return Has(name) ? Int(name) != 0 : fallback;
}

float SourceNode::Float(std::string_view name) const {
  return Get(context_, name, Attribute::FLOAT).f();
}

float SourceNode::Float(std::string_view name, float fallback) const {
  return Has(name) ? Float(name) : fallback;
}

std::string SourceNode::String(std::string_view name) const {
  return Get(context_, name, Attribute::STRING).s();
}

std::string SourceNode::String(std::string_view name, std::string_view fallback) const {
  return Has(name) ? String(name) : std::string(fallback);
}

ElementType SourceNode::Type(std::string_view name, ElementType fallback) const {
  return Has(name) && Int(name) != 0 ? ElementTypeFromCode(Int(name)) : fallback;
}

size_t SourceNode::Choice(std::string_view name,
                          std::initializer_list<std::string_view> choices) const {
  return Position(name, choices);
}

size_t SourceNode::Position(std::string_view name,
                            std::span<const std::string_view> choices) const {
  const std::string value = String(name, choices[0]);
  const auto found = std::ranges::find(choices, value);
  if (found != choices.end()) return found - choices.begin();
  std::string list;
  for (const std::string_view choice : choices) AppendItem(list, choice);
  Fail(ErrorCode::kInvalidModel, "the attribute \"{}\" is \"{}\", but must be one of {}", name,
       value, list);
}

Ints SourceNode::IntList(std::string_view name) const {
  const auto& values = GetList(context_, name, Attribute::INTS).ints();
  return {values.data(), values.data() + values.size()};
}

std::vector<float> SourceNode::FloatList(std::string_view name) const {
  const auto& values = GetList(context_, name, Attribute::FLOATS).floats();
  return {values.data(), values.data() + values.size()};
}

std::vector<std::string> SourceNode::StringList(std::string_view name) const {
  const auto& values = GetList(context_, name, Attribute::STRINGS).strings();
  return {values.begin(), values.end()};
}

Tensor SourceNode::TensorValue(std::string_view name) const {
  const Attribute* attribute = FindAny(context_, name);
  switch (attribute != nullptr ? TypeOf(*attribute) : Attribute::UNDEFINED) {
    case Attribute::INT:
      return Tensor::Scalar(Int(name));
    case Attribute::INTS:
      return Tensor::Vector(IntList(name));
    case Attribute::FLOAT:
      return Tensor::Scalar(Float(name));
    case Attribute::FLOATS:
      return Tensor::Vector(FloatList(name));
    case Attribute::STRING:
      return StringTensor({}, {String(name)});
    case Attribute::STRINGS:
      return StringTensor({attribute->strings_size()}, StringList(name));
    case Attribute::SPARSE_TENSOR:
      return DecodeTensor(attribute->sparse_tensor(), context_.scope.payloads);
    default:
      return DecodeTensor(Get(context_, name, Attribute::TENSOR).t(), context_.scope.payloads);
  }
}

Fact SourceNode::DeclaredFact(std::string_view name) const {
  return DecodeType(Get(context_, name, Attribute::TYPE_PROTO).tp(), kUnknownSize);
}

Wire SourceNode::InputOrAttribute(size_t index, std::string_view name) const {
  if (input(index) != nullptr || !Has(name)) return input(index);
  return builder_.Constant(TensorValue(name));
}

Wires SourceNode::AddWithBodies(OpPtr op, Wires inputs,
                                const std::vector<BodyRequest>& bodies) const {
  const Scope& scope = context_.scope;
  std::vector<std::string_view> free_names;
  for (const BodyRequest& body : bodies) {
    AppendFreeNames(Get(context_, body.attribute, Attribute::GRAPH).g(), free_names);
  }
  // A name that nothing defines is reported by the node that reads it.
  std::erase_if(free_names, [&](std::string_view name) { return scope.Find(name) == nullptr; });
  const size_t own_inputs = inputs.size();
  for (const std::string_view name : free_names) {
    if (scope.Find(name)->fact.constant() == nullptr) inputs.push_back(scope.Find(name));
  }

  Bodies graphs;
  for (const auto& [attribute, arguments] : bodies) {
    graphs.push_back(
        ImportBody(Get(context_, attribute, Attribute::GRAPH).g(), arguments, free_names, scope));
  }
  return builder_.AddNode(std::move(op), inputs, std::move(graphs), inputs.size() - own_inputs);
}

Wires SourceNode::InlineGraph(std::string_view name, const Wires& arguments) const {
  Scope scope = context_.scope.Inner(builder_);
  scope.outer = &context_.scope;
  const Wires outputs = ImportSubgraph(Get(context_, name, Attribute::GRAPH).g(), arguments, scope);
  builder_.set_origin(OriginOf(context_.proto));
  return outputs;
}

size_t SourceNode::GraphInputCount(std::string_view name) const {
  return Get(context_, name, Attribute::GRAPH).g().input_size();
}

std::vector<Port> SourceNode::GraphInputs(std::string_view name) const {
  const onnx::GraphProto& graph = Get(context_, name, Attribute::GRAPH).g();
  std::vector<Port> ports;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    const auto is_it = [&](const onnx::TensorProto& tensor) {
      return tensor.name() == input.name();
    };
    if (std::ranges::any_of(graph.initializer(), is_it)) continue;
    ports.push_back({input.name(), DecodeType(input.type(), kUnknownSize)});
  }
  return ports;
}

size_t SourceNode::GraphOutputCount(std::string_view name) const {
  return Get(context_, name, Attribute::GRAPH).g().output_size();
}

std::optional<Shape> SourceNode::GraphInputShape(std::string_view name, size_t index) const {
  return DeclaredShape(Get(context_, name, Attribute::GRAPH).g().input(), index);
}

std::optional<Shape> SourceNode::GraphOutputShape(std::string_view name, size_t index) const {
  return DeclaredShape(Get(context_, name, Attribute::GRAPH).g().output(), index);
}

}  // namespace sanderling
