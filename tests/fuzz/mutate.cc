#include "mutate.h"

#include <algorithm>
#include <vector>

#include "mutate_data.h"
#include "onnx/schema.h"

namespace sanderling {
namespace {

using onnx::GraphProto;
using onnx::ModelProto;
using onnx::NodeProto;
using onnx::TensorProto;

// A random entry of a repeated field, which is added if there is none.
template <class List>
auto& AnyOf(List* list, Dice& dice) {
  return list->empty() ? *list->Add() : (*list)[dice.Below(list->size())];
}

void CollectGraphs(GraphProto& graph, std::vector<GraphProto*>& graphs) {
  graphs.push_back(&graph);
  for (NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) CollectGraphs(*attribute.mutable_g(), graphs);
    }
  }
}

std::string FreshName(Dice& dice) {
  return std::string(kNameMark) + std::to_string(dice.Below(1000));
}

std::string AnyValue(const GraphProto& graph, Dice& dice) {
  std::vector<std::string> names = {""};
  for (const auto& input : graph.input()) names.push_back(input.name());
  for (const auto& tensor : graph.initializer()) names.push_back(tensor.name());
  for (const auto& node : graph.node()) {
    names.insert(names.end(), node.output().begin(), node.output().end());
  }
  return names[dice.Below(static_cast<int>(names.size()))];
}

template <class List>
void EraseNamed(List& list, const std::string& name) {
  const auto found = std::ranges::find(list, name, &List::value_type::name);
  if (found != list.end()) list.erase(found);
}

// One mutation of one graph of a model.
class Mutation {
 public:
  Mutation(ModelProto& model, GraphProto& graph, Dice& dice)
      : model_(model), graph_(graph), dice_(dice) {}

  void Apply() {
    using M = Mutation;
    (this->*dice_.Pick({&M::ChangeAttribute,   &M::ChangeAttribute,  &M::ChangeAttribute,
                        &M::AddAttribute,      &M::AddAttribute,     &M::ChangeConstant,
                        &M::ChangeConstant,    &M::ChangeConstant,   &M::ChangeConstant,
                        &M::ChangeDeclaration, &M::ChangeRole,       &M::ChangeRole,
                        &M::ResizeEverywhere,  &M::ResizeEverywhere, &M::RetypeEverywhere,
                        &M::ChangeOperator,    &M::AddNode,          &M::Rewire,
                        &M::ChangeOutputs,     &M::ChangeOpset,      &M::MoveIntoFunction}))();
  }

 private:
  NodeProto& AnyNode() {
    const bool in_function = model_.functions_size() > 0 && dice_.OneIn(2);
    return AnyOf(in_function ? AnyOf(model_.mutable_functions(), dice_).mutable_node()
                             : graph_.mutable_node(),
                 dice_);
  }

  std::string AddConstant(int type) {
    TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(FreshName(dice_));
    tensor.set_data_type(type);
    for (int rank = dice_.Pick({0, 1, 1, 1, 2, 3, 4}); rank > 0; --rank) {
      tensor.add_dims(dice_.Below(5));
    }
    Refill(tensor, dice_);
    return tensor.name();
  }

  // Keeps the inputs that have defaults true to them.
  void Redeclare(const TensorProto& tensor) {
    for (onnx::ValueInfoProto& input : *graph_.mutable_input()) {
      if (input.name() != tensor.name()) continue;
      onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
      type.set_elem_type(tensor.data_type());
      type.mutable_shape()->clear_dim();
      for (const int64_t size : tensor.dims()) type.mutable_shape()->add_dim()->set_dim_value(size);
    }
  }

  void AddAttributeTo(NodeProto& node, const AttributeSchema& schema) {
    EraseNamed(*node.mutable_attribute(), schema.name);
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(schema.name);
    attribute.set_type(onnx::AttributeProto::AttributeType(schema.type));
    const int length = dice_.Pick({0, 1, 2, 2, 4});
    for (int i = 0; i < length && attribute.type() == onnx::AttributeProto::INTS; ++i) {
      attribute.add_ints(1);
    }
    Mutate(attribute, dice_);
  }

  void ChangeAttribute() {
    NodeProto& node = AnyNode();
    if (node.attribute().empty()) return AddAttribute();
    const int index = dice_.Below(node.attribute_size());
    if (dice_.OneIn(8)) return node.mutable_attribute()->DeleteSubrange(index, 1);
    Mutate(*node.mutable_attribute(index), dice_);
  }

  void AddAttribute() {
    NodeProto& node = AnyNode();
    const std::string prefix = node.domain().empty() ? "" : node.domain() + ".";
    const auto versions = SchemasOf(prefix + node.op_type());
    if (versions.empty()) return;
    const Schema& schema = versions[dice_.Below(static_cast<int>(versions.size()))];
    if (schema.attribute_count == 0) return ChangeConstant();
    AddAttributeTo(node, schema.attributes()[dice_.Below(schema.attribute_count)]);
  }

  void ChangeConstant() {
    if (graph_.initializer().empty()) return ChangeDeclaration();
    TensorProto& tensor = AnyOf(graph_.mutable_initializer(), dice_);
    Mutate(tensor, dice_);
    Redeclare(tensor);
  }

  void ChangeDeclaration() {
    onnx::ValueInfoProto& value =
        AnyOf(dice_.OneIn(8) ? graph_.mutable_output() : graph_.mutable_input(), dice_);
    Mutate(*value.mutable_type(), dice_);
    if (dice_.OneIn(2)) EraseNamed(*graph_.mutable_initializer(), value.name());
  }

  // Makes an input with a default a plain constant, or a plain input.
  void ChangeRole() {
    if (graph_.input().empty()) return;
    const std::string name = AnyOf(graph_.mutable_input(), dice_).name();
    if (dice_.OneIn(2)) return EraseNamed(*graph_.mutable_initializer(), name);
    EraseNamed(*graph_.mutable_input(), name);
  }

  // Operands must agree, so a change to one alone is mostly refused.
  void ResizeEverywhere() {
    const int64_t from = 1 + dice_.Below(5);
    const int64_t to = dice_.OneIn(3) ? 0 : dice_.Integer();
    for (TensorProto& tensor : *graph_.mutable_initializer()) {
      if (std::ranges::count(tensor.dims(), from) == 0) continue;
      std::ranges::replace(*tensor.mutable_dims(), from, to);
      Refill(tensor, dice_);
    }
    for (onnx::ValueInfoProto& input : *graph_.mutable_input()) {
      if (!input.type().tensor_type().has_shape()) continue;
      auto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
      for (auto& dimension : *shape.mutable_dim()) {
        if (dimension.dim_value() == from) dimension.set_dim_value(to);
      }
    }
  }

  void RetypeEverywhere() {
    const int from = dice_.Pick({TensorProto::FLOAT, TensorProto::FLOAT, TensorProto::INT64});
    const int to = DrawType(dice_);
    for (TensorProto& tensor : *graph_.mutable_initializer()) {
      if (tensor.data_type() != from) continue;
      tensor.set_data_type(to);
      Refill(tensor, dice_);
    }
    for (onnx::ValueInfoProto& input : *graph_.mutable_input()) {
      if (input.type().tensor_type().elem_type() != from) continue;
      input.mutable_type()->mutable_tensor_type()->set_elem_type(to);
    }
  }

  void Redefine(NodeProto& node) {
    const Schema& schema = AllSchemas()[dice_.Below(static_cast<int>(AllSchemas().size()))];
    const std::string name = schema.name;
    const size_t dot = name.rfind('.');
    node.set_domain(dot == std::string::npos ? "" : name.substr(0, dot));
    node.set_op_type(name.substr(dot + 1));
    const auto& opsets = model_.opset_import();
    if (std::ranges::count(opsets, node.domain(), &onnx::OperatorSetIdProto::domain) == 0) {
      onnx::OperatorSetIdProto& opset = *model_.add_opset_import();
      opset.set_domain(node.domain());
      opset.set_version(schema.since);
    }
    node.clear_attribute();
    for (const AttributeSchema& attribute : schema.attributes()) {
      if (attribute.required || dice_.OneIn(4)) AddAttributeTo(node, attribute);
    }
    while (node.input_size() > schema.input_count) node.mutable_input()->RemoveLast();
    while (node.input_size() < schema.min_inputs) {
      const Formal* formal = schema.input(node.input_size());
      const bool takes_floats = (formal->types().tensors >> TensorProto::FLOAT & 1) != 0;
      node.add_input(dice_.OneIn(3)
                         ? AnyValue(graph_, dice_)
                         : AddConstant(takes_floats ? TensorProto::FLOAT : TensorProto::INT64));
    }
  }

  void ChangeOperator() { Redefine(AnyNode()); }

  void AddNode() {
    NodeProto node;
    node.add_input(AnyValue(graph_, dice_));
    node.add_output(FreshName(dice_));
    Redefine(node);
    AnyOf(graph_.mutable_output(), dice_).set_name(node.output(0));
    *graph_.add_node() = node;
  }

  void Rewire() {
    const std::string name =
        dice_.OneIn(2) ? AnyValue(graph_, dice_) : AddConstant(DrawType(dice_));
    MutateList(*AnyNode().mutable_input(), name, dice_);
  }

  void ChangeOutputs() {
    if (dice_.OneIn(4))
      return AnyOf(graph_.mutable_output(), dice_).set_name(AnyValue(graph_, dice_));
    if (dice_.OneIn(4)) return graph_.add_output()->set_name(AnyValue(graph_, dice_));
    const std::string name = dice_.OneIn(4) ? "" : FreshName(dice_);
    if (dice_.OneIn(2)) return MutateList(*AnyNode().mutable_output(), name, dice_);
    AnyNode().add_output(name);
    graph_.add_output()->set_name(name);
  }

  void ChangeOpset() { AnyOf(model_.mutable_opset_import(), dice_).set_version(dice_.Below(29)); }

  // Few names, so that functions come to call each other and themselves.
  void MoveIntoFunction() {
    NodeProto& node = AnyNode();
    onnx::FunctionProto& function = *model_.add_functions();
    function.set_name(dice_.Pick({"F", "G", "H"}));
    function.set_domain("local");
    *function.mutable_input() = node.input();
    *function.mutable_output() = node.output();
    *function.mutable_opset_import() = model_.opset_import();
    for (onnx::AttributeProto& attribute : *(*function.add_node() = node).mutable_attribute()) {
      function.add_attribute(attribute.name());
      attribute.set_ref_attr_name(attribute.name());
    }
    node.set_op_type(function.name());
    node.set_domain(function.domain());
    onnx::OperatorSetIdProto& opset = *model_.add_opset_import();
    opset.set_domain(function.domain());
    opset.set_version(1);
  }

  ModelProto& model_;
  GraphProto& graph_;
  Dice& dice_;
};

ModelProto Parse(std::string_view file) {
  ModelProto model;
  if (!model.ParseFromArray(file.data(), static_cast<int>(file.size()))) model.Clear();
  return model;
}

}  // namespace

std::string Mutate(std::string_view file, Dice& dice) {
  ModelProto model = Parse(file);
  do {
    std::vector<GraphProto*> graphs;
    CollectGraphs(*model.mutable_graph(), graphs);
    Mutation(model, *graphs[dice.Below(static_cast<int>(graphs.size()))], dice).Apply();
  } while (dice.OneIn(3));
  return model.SerializeAsString();
}

std::string Graft(std::string_view file, std::string_view donor, Dice& dice) {
  ModelProto model = Parse(file);
  GraphProto& graph = *model.mutable_graph();
  GraphProto scion = Parse(donor).graph();
  if (scion.input().empty()) return std::string(file);
  const std::string socket = scion.input(0).name();
  const std::string stock = AnyOf(graph.mutable_output(), dice).name();
  EraseNamed(*scion.mutable_input(), socket);
  EraseNamed(*scion.mutable_initializer(), socket);

  const std::string prefix = FreshName(dice);
  const auto rename = [&](std::string& name) {
    if (!name.empty()) name = name == socket ? stock : prefix + name;
  };
  std::vector<GraphProto*> graphs;
  CollectGraphs(scion, graphs);
  for (GraphProto* part : graphs) {
    for (auto& input : *part->mutable_input()) rename(*input.mutable_name());
    for (auto& output : *part->mutable_output()) rename(*output.mutable_name());
    for (auto& tensor : *part->mutable_initializer()) rename(*tensor.mutable_name());
    for (NodeProto& node : *part->mutable_node()) {
      std::ranges::for_each(*node.mutable_input(), rename);
      std::ranges::for_each(*node.mutable_output(), rename);
    }
  }
  graph.clear_output();
  graph.MergeFrom(scion);
  return model.SerializeAsString();
}

}  // namespace sanderling
