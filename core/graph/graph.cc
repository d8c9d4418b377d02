// How a graph holds its nodes and wires. graph_patching.cc has how it changes.
#include "graph/graph.h"

#include <algorithm>
#include <utility>

#include "graph/builder.h"

namespace sanderling {
namespace {

WireData& Mutable(Wire wire) { return *const_cast<WireData*>(wire); }

bool IsDead(const Node& node) {
  return std::ranges::all_of(node.outputs, [](Wire output) { return output->uses.empty(); });
}

}  // namespace

Node::Node() = default;
Node::~Node() = default;

std::vector<const Fact*> Node::InputFacts() const {
  static const Fact none;
  std::vector<const Fact*> facts;
  for (const Wire wire : inputs) facts.push_back(wire != nullptr ? &wire->fact : &none);
  return facts;
}

Facts Node::OutputFacts() const {
  Facts facts;
  for (const Wire wire : outputs) facts.push_back(wire->fact);
  return facts;
}

Graph::Graph() = default;
Graph::~Graph() = default;

Wire Graph::AddInput(Fact fact, std::string name) {
  auto wire = std::make_shared<WireData>();
  wire->fact = std::move(fact);
  wire->name = std::move(name);
  inputs_.push_back(wire.get());
  owned_inputs_.push_back(std::move(wire));
  return inputs_.back();
}

void Graph::Complete(Builder&& builder, const Wires& outputs) {
  Builder spent = std::move(builder);
  std::vector<size_t> added;
  Adopt(spent, added);
  sink_.inputs.resize(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) Connect(sink_, i, outputs[i]);
  std::vector<size_t> touched;
  DropIfDead(std::move(added), touched);
}

std::vector<const Node*> Graph::Sorted() const {
  // Depth first, so that a value is used soon after it is made.
  std::vector<const Node*> sorted;
  std::vector<uint8_t> seen(nodes_.size());
  std::vector<Use> path{{&sink_, 0}};
  while (!path.empty()) {
    const auto [node, input] = path.back();
    if (input == node->inputs.size()) {
      if (node != &sink_) sorted.push_back(node);
      path.pop_back();
      continue;
    }
    ++path.back().input;
    const Node* producer = node->inputs[input] != nullptr ? node->inputs[input]->producer : nullptr;
    if (producer != nullptr && std::exchange(seen[producer->id], 1) == 0) {
      path.push_back({producer, 0});
    }
  }
  return sorted;
}

void Graph::Adopt(Builder& builder, std::vector<size_t>& touched) {
  for (std::unique_ptr<Node>& node : builder.nodes_) {
    node->id = nodes_.size();
    for (size_t i = 0; i < node->inputs.size(); ++i) Connect(*node, i, node->inputs[i]);
    touched.push_back(node->id);
    nodes_.push_back(std::move(node));
  }
  builder.nodes_.clear();
}

void Graph::Connect(Node& node, size_t input, Wire wire) {
  node.owned_inputs_.resize(node.inputs.size());
  node.use_positions_.resize(node.inputs.size());
  node.inputs[input] = wire;
  if (wire == nullptr) return;
  node.owned_inputs_[input] = Mutable(wire).shared_from_this();
  node.use_positions_[input] = wire->uses.size();
  Mutable(wire).uses.push_back({&node == &sink_ ? nullptr : &node, input});
}

void Graph::Disconnect(Node& node, size_t input) {
  const Wire wire = std::exchange(node.inputs[input], nullptr);
  if (wire == nullptr) return;
  std::vector<Use>& uses = Mutable(wire).uses;
  const size_t position = node.use_positions_[input];
  uses[position] = uses.back();
  UserOf(uses[position]).use_positions_[uses[position].input] = position;
  uses.pop_back();
  node.owned_inputs_[input].reset();
}

Node& Graph::UserOf(const Use& use) { return use.node != nullptr ? *nodes_[use.node->id] : sink_; }

void Graph::DropIfDead(std::vector<size_t> candidates, std::vector<size_t>& touched) {
  while (!candidates.empty()) {
    const size_t id = candidates.back();
    candidates.pop_back();
    Node* node = nodes_[id].get();
    if (node == nullptr || !IsDead(*node)) continue;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const std::shared_ptr<WireData> wire = node->owned_inputs_[i];
      Disconnect(*node, i);
      if (!wire || wire->producer == nullptr) continue;
      candidates.push_back(wire->producer->id);
      touched.push_back(wire->producer->id);
      // A user that is left alone with a value may now fuse with its producer.
      if (wire->uses.size() == 1 && wire->uses[0].node != nullptr) {
        touched.push_back(wire->uses[0].node->id);
      }
    }
    nodes_[id].reset();
  }
}

std::string ToString(const Origin& origin) {
  return origin.name.empty() ? origin.op_type : Format("{} \"{}\"", origin.op_type, origin.name);
}

}  // namespace sanderling
