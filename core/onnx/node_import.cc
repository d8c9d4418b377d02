// ImportNode: what happens to every node around the call of its import row.
#include <algorithm>
#include <array>
#include <utility>

#include "graph/blame.h"
#include "onnx/graph_import.h"
#include "ops/elementwise/cast.h"

namespace sanderling {
namespace {

using enum ElementType;

// The type that each variable of a schema has in one node.
using Bindings = std::array<ElementType, 16>;

const onnx::AttributeProto* Find(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
  return found != attributes.end() ? found->second : nullptr;
}

Attributes ResolveAttributes(const NodeContext& node) {
  Attributes attributes;
  for (const onnx::AttributeProto& attribute : node.proto.attribute()) {
    const onnx::AttributeProto* value = &attribute;
    if (!attribute.ref_attr_name().empty() && node.scope.call_attributes != nullptr) {
      value = Find(*node.scope.call_attributes, attribute.ref_attr_name());
    }
    if (value != nullptr) attributes.emplace_back(attribute.name(), value);
  }
  if (node.definition.function != nullptr) {
    for (const onnx::AttributeProto& fallback : node.definition.function->attribute_proto()) {
      attributes.emplace_back(fallback.name(), &fallback);
    }
  }
  return attributes;
}

// Also adds the defaults.
void CheckAttributes(NodeContext& node) {
  const Schema& schema = *node.definition.schema;
  for (const auto& [name, attribute] : node.attributes) {
    const AttributeSchema* declared = schema.FindAttribute(name);
    // Tools mark their own annotations with an underscore.
    if (declared == nullptr && (name.starts_with('_') || schema.is_open)) continue;
    if (declared == nullptr) {
      Fail(ErrorCode::kInvalidModel, "there is no attribute \"{}\" in opset {}", name,
           node.definition.opset);
    }
    if (attribute->has_type() && attribute->type() != declared->type) {
      Fail(ErrorCode::kInvalidModel, "the attribute \"{}\" is of type {}, but must be {}", name,
           onnx::AttributeProto::AttributeType_Name(attribute->type()),
           onnx::AttributeProto::AttributeType_Name(declared->type));
    }
  }
  for (const AttributeSchema& declared : schema.attributes()) {
    if (Find(node.attributes, declared.name) != nullptr) continue;
    if (declared.required) {
      Fail(ErrorCode::kInvalidModel, "the attribute \"{}\" is missing", declared.name);
    }
    if (declared.default_size == 0) continue;
    node.defaults.emplace_front().ParseFromArray(declared.default_value, declared.default_size);
    node.attributes.emplace_back(declared.name, &node.defaults.front());
  }
}

Bindings CheckInputs(const Schema& schema, const Wires& inputs) {
  Bindings bindings{};
  for (size_t i = 0; i < std::max<size_t>(inputs.size(), schema.min_inputs); ++i) {
    const Formal* formal = schema.input(i);
    if (formal == nullptr) {
      Fail(ErrorCode::kInvalidModel, "there are {} inputs, but the operator takes at most {}",
           inputs.size(), schema.input_count);
    }
    if (i >= inputs.size() || inputs[i] == nullptr) {
      if (formal->presence == Formal::kOptional) continue;
      Fail(ErrorCode::kInvalidModel, "input {} is missing", i);
    }
    const Fact& fact = inputs[i]->fact;
    if (!formal->types().Allows(fact)) {
      Fail(ErrorCode::kInvalidModel, "input {} is {}, but the operator takes {}", i, fact,
           formal->types());
    }
    ElementType& bound = bindings[formal->variable];
    if (formal->variable != 0 && bound != kUndefined && bound != fact.type()) {
      Fail(ErrorCode::kInvalidModel, "input {} is {}, but must be {} like an input before it", i,
           fact.type(), bound);
    }
    bound = fact.type();
  }
  return bindings;
}

ElementType Widened(ElementType type, Widening widening) {
  if ((widening & kWidenFloats) != 0 && IsFloat(type) && ByteWidth(type) < 4) return kFloat32;
  if ((widening & kWidenIntegers) == 0 || !IsInteger(type)) return type;
  return type == kUint32 ? kInt64 : ByteWidth(type) < 4 ? kInt32 : type;
}

Wires ApplyRow(NodeContext& node, Wires inputs) {
  const auto& [row, schema, opset, function] = node.definition;
  Builder& builder = node.scope.builder;
  CheckAttributes(node);
  const Bindings bindings = CheckInputs(*schema, inputs);
  for (Wire& input : inputs) {
    if (input == nullptr || !input->fact.is_tensor()) continue;
    input = ImplicitCastTo(builder, input, Widened(input->fact.type(), row->widening));
  }
  Wires outputs = row->import(SourceNode(node, builder, std::move(inputs)));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Formal* formal = schema->output(i);
    if (outputs[i] == nullptr || formal == nullptr || formal->variable == 0) continue;
    const ElementType narrow = bindings[formal->variable];
    if (narrow != kUndefined && outputs[i]->fact.is_tensor() &&
        Widened(narrow, row->widening) == outputs[i]->fact.type()) {
      outputs[i] = ImplicitCastTo(builder, outputs[i], narrow);
    }
  }
  return outputs;
}

}  // namespace

Wires ImportNode(const onnx::NodeProto& proto, Wires inputs, const Scope& scope) {
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  NodeContext node{proto, scope, scope.library.Define(proto, scope.function)};
  const Origin origin = OriginOf(proto);
  try {
    node.attributes = ResolveAttributes(node);
    scope.builder.set_origin(origin);
    if (node.definition.row == nullptr && node.definition.function == nullptr) {
      Fail(ErrorCode::kUnsupported, "the operator is not supported");
    }
    Wires outputs =
        node.definition.row != nullptr ? ApplyRow(node, inputs) : ImportCall(node, inputs);
    const Schema* schema = node.definition.schema;
    for (int i = 0; i < proto.output_size(); ++i) {
      const bool exists = i < outputs.size() && outputs[i] != nullptr &&
                          (schema == nullptr || schema->output(i) != nullptr);
      if (!exists && !proto.output(i).empty()) {
        Fail(ErrorCode::kInvalidModel, "the operator has no output {} (\"{}\")", i,
             proto.output(i));
      }
    }
    return outputs;
  } catch (const Error& error) {
    std::vector<const Fact*> facts;
    for (const Wire input : inputs) facts.push_back(input != nullptr ? &input->fact : nullptr);
    throw Blame(error, origin, facts);
  }
}

}  // namespace sanderling
