// From the graphs and functions of a model to nodes of the engine.
#ifndef SANDERLING_ONNX_GRAPH_IMPORT_H_
#define SANDERLING_ONNX_GRAPH_IMPORT_H_

#include <forward_list>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnx/library.h"
#include "onnx/model_info.h"
#include "onnx/model_stream.h"

namespace sanderling {

// The attributes of a node by name, with references to those of a function resolved.
using Attributes = std::vector<std::pair<std::string_view, const onnx::AttributeProto*>>;

// What the names in one graph, or in one call of a function, stand for.
struct Scope {
  // Null if there is no such value.
  Wire Find(std::string_view name) const;
  // A scope for a graph or a function inside this one, whose nodes go to `inner_builder`. It has no
  // values yet.
  Scope Inner(Builder& inner_builder) const;

  const Library& library;
  const Payloads& payloads;
  bool trusts_sizes;
  Builder& builder;
  size_t& node_count;
  int depth = 0;
  // The function whose body this is, and the attributes of its call.
  const onnx::FunctionProto* function = nullptr;
  const Attributes* call_attributes = nullptr;
  // A scope with the same builder, whose values are visible here.
  const Scope* outer = nullptr;
  std::unordered_map<std::string_view, Wire> values;
};

// What stands behind a SourceNode.
struct NodeContext {
  const onnx::NodeProto& proto;
  const Scope& scope;
  Definition definition;
  Attributes attributes;
  std::forward_list<onnx::AttributeProto> defaults;
};

std::unique_ptr<Graph> ImportMainGraph(const Library& library, const Payloads& payloads,
                                       const std::vector<Port>& inputs, bool trusts_sizes);

// Adds the nodes of `graph` to the builder of `scope`, and gives its outputs.
Wires ImportSubgraph(const onnx::GraphProto& graph, const Wires& arguments, Scope& scope);
// The same for the function that `call` calls.
Wires ImportCall(const NodeContext& call, const Wires& arguments);

// Appends the names that `graph` reads from outside itself, unless `names` has them.
void AppendFreeNames(const onnx::GraphProto& graph, std::vector<std::string_view>& names);

// Checks a node against its schema, adds what it becomes, and gives its outputs.
Wires ImportNode(const onnx::NodeProto& proto, Wires inputs, const Scope& scope);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_GRAPH_IMPORT_H_
