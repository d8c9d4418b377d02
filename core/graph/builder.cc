#include "graph/builder.h"

#include <algorithm>
#include <unordered_map>

#include "graph/evaluate.h"

namespace sanderling {

std::unique_ptr<Graph> Copy(const Graph& graph) {
  auto copy = std::make_unique<Graph>();
  Wires inputs;
  for (const Wire input : graph.inputs())
    inputs.push_back(copy->AddInput(input->fact, input->name));
  if (graph.fault()) {
    copy->set_fault(*graph.fault());
    return copy;
  }
  Builder builder;
  const Wires outputs = builder.Inline(graph, inputs);
  copy->Complete(std::move(builder), outputs);
  return copy;
}

Builder::Builder() = default;
Builder::Builder(Builder&&) noexcept = default;
Builder& Builder::operator=(Builder&&) noexcept = default;
Builder::~Builder() = default;

Wire Builder::Constant(Tensor tensor) {
  constants_.push_back(std::make_shared<WireData>());
  constants_.back()->fact = Fact::Constant(std::move(tensor));
  return constants_.back().get();
}

Wire Builder::Add(OpPtr op, const Wires& inputs) { return AddNode(std::move(op), inputs)[0]; }

Wires Builder::AddNode(OpPtr op, const Wires& inputs, Bodies bodies, size_t capture_count) {
  auto node = std::make_unique<Node>();
  node->op = std::move(op);
  node->origin = origin_;
  node->inputs = inputs;
  node->bodies = std::move(bodies);
  node->capture_count = capture_count;
  const std::vector<const Fact*> input_facts = node->InputFacts();
  Facts facts = InferAndFold(*node->op, Inputs(input_facts, node->bodies), !node->bodies.empty());

  Wires results;
  for (Fact& fact : facts) {
    auto wire = std::make_shared<WireData>();
    const Tensor* constant = fact.constant();
    results.push_back(constant != nullptr ? Constant(*constant) : wire.get());
    wire->fact = constant != nullptr ? fact.Like() : std::move(fact);
    wire->producer = node.get();
    wire->index = node->outputs.size();
    node->outputs.push_back(wire.get());
    node->owned_outputs_.push_back(std::move(wire));
  }
  if (std::ranges::any_of(results, &WireData::producer)) nodes_.push_back(std::move(node));
  return results;
}

Wires Builder::Inline(const Graph& graph, const Wires& arguments) {
  if (graph.fault()) throw Error(*graph.fault());
  std::unordered_map<Wire, Wire> copies{{nullptr, nullptr}};
  for (size_t i = 0; i < graph.inputs().size(); ++i) copies[graph.inputs()[i]] = arguments[i];
  const auto copies_of = [&](Wires wires) {
    for (Wire& wire : wires) {
      if (!copies.contains(wire)) {
        copies[wire] = Constant(*wire->fact.constant());
        Name(copies[wire], wire->name);
      }
      wire = copies[wire];
    }
    return wires;
  };

  const Origin outer_origin = origin_;
  for (const Node* node : graph.Sorted()) {
    Bodies bodies;
    for (const auto& body : node->bodies) bodies.push_back(Copy(*body));
    origin_ = node->origin;
    const Wires outputs =
        AddNode(node->op, copies_of(node->inputs), std::move(bodies), node->capture_count);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Name(outputs[i], node->outputs[i]->name);
      copies[node->outputs[i]] = outputs[i];
    }
  }
  origin_ = outer_origin;
  return copies_of(graph.outputs());
}

void Builder::Name(Wire wire, const std::string& name) {
  if (wire->name.empty()) const_cast<WireData*>(wire)->name = name;
}

}  // namespace sanderling
