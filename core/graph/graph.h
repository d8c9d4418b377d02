#ifndef SANDERLING_GRAPH_GRAPH_H_
#define SANDERLING_GRAPH_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "graph/op.h"

namespace sanderling {

class Graph;
class Patch;
struct Node;

// One reading of a wire: by input `input` of `node`, or, if `node` is null, by that graph output.
struct Use {
  const Node* node;
  size_t input;
};

// A value in a graph: an input, a constant, or an output of a node. Only a Graph changes one.
struct WireData : std::enable_shared_from_this<WireData> {
  Fact fact;
  std::string name;                // From the model, where it had one.
  const Node* producer = nullptr;  // Null for inputs and constants.
  size_t index = 0;                // Among the outputs of the producer.
  std::vector<Use> uses;

  // The operator that makes this value, if it is a `T`; else null.
  template <class T>
  const T* MadeBy() const;
};

// A null wire is an omitted input.
using Wire = const WireData*;
using Wires = std::vector<Wire>;
using Bodies = std::vector<std::unique_ptr<Graph>>;

// Where a node came from, for messages and profiles.
struct Origin {
  std::string op_type;
  std::string name;
  // In a session that has a GPU, why the node does not run there. Empty if it does.
  std::string why_on_cpu;
  // The Transpose that gives the node's operands the model's order of axes. Empty if they have it.
  Shape layout;
};

struct Node {
  Node();
  ~Node();

  OpPtr op;
  Origin origin;
  // The last `capture_count` are the outer values that the bodies read. Every body takes all of
  // them as its own last inputs. One that has become a constant is null, and no body reads it.
  Wires inputs;
  Wires outputs;
  Bodies bodies;
  size_t capture_count = 0;
  // Unique in its graph, and below Graph::id_limit().
  size_t id = 0;

  // The operator, if it is a `T`; else null.
  template <class T>
  const T* As() const {
    const Op& actual = *op;
    return typeid(actual) == typeid(T) ? static_cast<const T*>(&actual) : nullptr;
  }
  // Null if omitted or past the last.
  Wire input(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }
  Wire output() const { return outputs[0]; }

  // The facts of the inputs, to make an `Inputs` from.
  std::vector<const Fact*> InputFacts() const;
  Facts OutputFacts() const;

 private:
  friend class Builder;
  friend class Graph;

  // Wires belong to their producer and to their users, so a constant goes with its last use.
  std::vector<std::shared_ptr<WireData>> owned_inputs_;
  std::vector<std::shared_ptr<WireData>> owned_outputs_;
  // For each input, its place in the wire's `uses`.
  std::vector<size_t> use_positions_;
};

template <class T>
const T* WireData::MadeBy() const {
  return producer != nullptr ? producer->As<T>() : nullptr;
}

// A typed data-flow graph. It holds no dead nodes: whatever no output depends on is dropped.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Wire AddInput(Fact fact, std::string name);
  // Takes the nodes that `builder` made and `outputs` need. Called once.
  void Complete(class Builder&& builder, const Wires& outputs);

  const Wires& inputs() const { return inputs_; }
  const Wires& outputs() const { return sink_.inputs; }

  // Every node, each after those that it reads.
  std::vector<const Node*> Sorted() const;
  // The node with this id, or null if it is gone. Ids are never reused.
  const Node* Find(size_t id) const { return nodes_[id].get(); }
  size_t id_limit() const { return nodes_.size(); }

  // Applies `patch`, drops the nodes that it leaves dead, and infers afresh wherever it improved a
  // fact. Appends to `touched` the ids of the nodes that are new, or whose inputs or uses changed.
  // Returns false, and changes nothing, if the patch would change a value's type or shape, or if
  // something outside the patch still needs a node that it consumes.
  bool Apply(Patch&& patch, std::vector<size_t>& touched);

  // A body is optimised in place.
  Graph& body(const Node& node, size_t index) { return *node.bodies[index]; }

  // Set on a body whose operators rejected their operands at load. It has no nodes and no outputs,
  // and running it raises the fault.
  const std::optional<Error>& fault() const { return fault_; }
  void set_fault(Error fault) { fault_ = std::move(fault); }

 private:
  static bool Accepts(const Patch& patch);
  void Adopt(class Builder& builder, std::vector<size_t>& touched);
  void Connect(Node& node, size_t input, Wire wire);
  void Disconnect(Node& node, size_t input);
  void Redirect(const Use& use, Wire wire);
  Node& UserOf(const Use& use);
  void DropIfDead(std::vector<size_t> candidates, std::vector<size_t>& touched);
  void Reinfer(std::vector<size_t> stale, std::vector<size_t>& touched);

  Wires inputs_;
  std::vector<std::shared_ptr<WireData>> owned_inputs_;
  std::vector<std::unique_ptr<Node>> nodes_;
  // Reads the graph's outputs, so that they count as uses.
  Node sink_;
  std::optional<Error> fault_;
};

// As `Conv "stem/conv1"`.
std::string ToString(const Origin& origin);

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_GRAPH_H_
