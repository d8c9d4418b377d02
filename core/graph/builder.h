#ifndef SANDERLING_GRAPH_BUILDER_H_
#define SANDERLING_GRAPH_BUILDER_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace sanderling {

// Makes typed nodes that belong to no graph yet. Each is inferred as it is added, so invalid
// operands fail at once. Small results that are known already come back as constants, without a
// node: later nodes need them for their shapes.
class Builder {
 public:
  Builder();
  Builder(Builder&&) noexcept;
  Builder& operator=(Builder&&) noexcept;
  ~Builder();

  // The origin of the nodes that follow.
  const Origin& origin() const { return origin_; }
  void set_origin(Origin origin) { origin_ = std::move(origin); }

  Wire Constant(Tensor tensor);
  // An int64 vector.
  Wire Constant(const Ints& values) { return Constant(Tensor::Vector(values)); }

  // Adds a node and gives its first output.
  Wire Add(OpPtr op, const Wires& inputs);
  template <class T, class... Arguments>
  Wire Add(const Wires& inputs, const Arguments&... arguments) {
    return Add(MakeOp<T>(arguments...), inputs);
  }

  // Adds a node and gives all its outputs. The last `capture_count` inputs are the bodies'
  // captures.
  Wires AddNode(OpPtr op, const Wires& inputs, Bodies bodies = {}, size_t capture_count = 0);

  // Copies the nodes of `graph`, with `arguments` for its inputs, and gives its outputs.
  Wires Inline(const Graph& graph, const Wires& arguments);

  // Names a wire that this builder made, unless it has a name.
  static void Name(Wire wire, const std::string& name);

 private:
  friend class Graph;

  Origin origin_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<std::shared_ptr<WireData>> constants_;
};

// A proposed change to a graph: new nodes, which may read the graph's wires, and the wires whose
// users are to read others from now on. Making one changes nothing; Graph::Apply does.
class Patch : public Builder {
 public:
  // `replacement` must not depend on a user of `original`, other than through the patch's own
  // nodes.
  void Replace(Wire original, Wire replacement) {
    replacements_.emplace_back(original, replacement);
  }

  // Makes the patch conditional on `node` dying with it, as the inner nodes of a fusion should.
  void Consume(const Node& node) { consumed_.push_back(&node); }

  bool empty() const { return replacements_.empty(); }

 private:
  friend class Graph;

  std::vector<std::pair<Wire, Wire>> replacements_;
  std::vector<const Node*> consumed_;
};

// A graph that does the same, and shares only the elements of its constants.
std::unique_ptr<Graph> Copy(const Graph& graph);

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_BUILDER_H_
