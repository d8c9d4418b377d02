#include "onnx/graph_import.h"

#include <ranges>
#include <unordered_set>
#include <utility>

#include "onnx/decode.h"
#include "ops/integer/nibbles.h"
#include "ops/movement/resident.h"

namespace sanderling {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using Names = std::vector<std::string_view>;

// The inputs of a node, and what its graphs capture.
Names NamesReadBy(const onnx::NodeProto& node) {
  Names names(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) AppendFreeNames(attribute.g(), names);
  }
  return names;
}

void Define(Scope& scope, const std::string& name, Wire wire) {
  if (name.empty()) return;
  if (!scope.values.emplace(name, wire).second) {
    Fail(ErrorCode::kInvalidModel, "the value \"{}\" is defined twice", name);
  }
  if (wire != nullptr) Builder::Name(wire, name);
}

// The order of the file, but with each node after those that it reads.
std::vector<const onnx::NodeProto*> Sorted(const Nodes& nodes, const Scope& scope) {
  std::unordered_map<std::string_view, int> producers;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& output : nodes[i].output()) {
      if (!output.empty() && !scope.values.contains(output)) producers.emplace(output, i);
    }
  }
  enum Mark : uint8_t { kNew, kOpen, kDone };
  std::vector<Mark> marks(nodes.size(), kNew);
  std::vector<const onnx::NodeProto*> sorted;
  std::vector<std::pair<int, Names>> path;
  const auto open = [&](int index) {
    if (marks[index] == kOpen) {
      Fail(ErrorCode::kInvalidModel, "the graph has a cycle through {}", OriginOf(nodes[index]));
    }
    if (marks[index] == kDone) return;
    marks[index] = kOpen;
    path.emplace_back(index, NamesReadBy(nodes[index]));
  };
  for (int root = 0; root < nodes.size(); ++root) {
    open(root);
    while (!path.empty()) {
      auto& [index, unvisited] = path.back();
      if (unvisited.empty()) {
        marks[index] = kDone;
        sorted.push_back(&nodes[index]);
        path.pop_back();
        continue;
      }
      const auto producer = producers.find(unvisited.back());
      unvisited.pop_back();
      if (producer != producers.end()) open(producer->second);
    }
  }
  return sorted;
}

void ImportNodes(const Nodes& nodes, Scope& scope) {
  // Library::CheckSupport cannot see through graphs that are passed to functions as attributes.
  scope.node_count += nodes.size();
  if (scope.depth > kMaxNesting || scope.node_count > kMaxNodes) {
    Fail(ErrorCode::kLimitExceeded, "the model expands to more than {} nodes or {} levels",
         kMaxNodes, kMaxNesting);
  }
  for (const onnx::NodeProto* node : Sorted(nodes, scope)) {
    Wires inputs;
    for (const std::string& name : node->input()) {
      inputs.push_back(scope.Find(name));
      // An input that the call of a function omits is defined, as null.
      if (inputs.back() == nullptr && !name.empty() && !scope.values.contains(name)) {
        Fail(ErrorCode::kInvalidModel, "{} reads \"{}\", which nothing defines", OriginOf(*node),
             name);
      }
    }
    const Wires outputs = ImportNode(*node, std::move(inputs), scope);
    for (int i = 0; i < node->output_size(); ++i) {
      if (!node->output(i).empty()) Define(scope, node->output(i), outputs[i]);
    }
  }
}

Wire FindOutput(const Scope& scope, const std::string& name) {
  const Wire wire = scope.Find(name);
  if (wire == nullptr) Fail(ErrorCode::kInvalidModel, "nothing defines the output \"{}\"", name);
  return wire;
}

// The file has two elements of four bits in a byte, and a tensor has one. A node bridges that.
Wire ImportInitializer(const onnx::TensorProto& tensor, const Scope& scope) {
  Builder& builder = scope.builder;
  const std::optional<Tensor> packed = PackedNibbles(tensor, scope.payloads);
  builder.set_origin({.op_type = "Constant", .name = tensor.name()});
  if (!packed) {
    const Tensor decoded = DecodeTensor(tensor, scope.payloads);
    if (!decoded.is_on_device()) return builder.Constant(decoded);
    return builder.Add(AdoptOp(new Resident(decoded), {decoded.buffer()->serial()}), {});
  }
  return builder.Add<UnpackNibbles>({builder.Constant(*packed)},
                                    ElementTypeFromCode(tensor.data_type()));
}

// The inputs are in `scope` already, and take precedence over initializers of the same name. Of
// those the last one holds, as in onnxruntime.
Wires ImportContents(const onnx::GraphProto& graph, Scope& scope) {
  for (const auto& sparse : std::views::reverse(graph.sparse_initializer())) {
    if (scope.values.contains(sparse.values().name())) continue;
    Define(scope, sparse.values().name(),
           scope.builder.Constant(DecodeTensor(sparse, scope.payloads)));
  }
  for (const auto& tensor : std::views::reverse(graph.initializer())) {
    if (scope.values.contains(tensor.name())) continue;
    Define(scope, tensor.name(), ImportInitializer(tensor, scope));
  }
  ImportNodes(graph.node(), scope);
  Wires outputs;
  for (const auto& output : graph.output()) outputs.push_back(FindOutput(scope, output.name()));
  return outputs;
}

}  // namespace

Wire Scope::Find(std::string_view name) const {
  const auto found = values.find(name);
  if (found != values.end()) return found->second;
  return outer != nullptr ? outer->Find(name) : nullptr;
}

Scope Scope::Inner(Builder& inner_builder) const {
  return {library,    payloads,  trusts_sizes, inner_builder,
          node_count, depth + 1, function,     call_attributes};
}

std::unique_ptr<Graph> ImportMainGraph(const Library& library, const Payloads& payloads,
                                       const std::vector<Port>& inputs, bool trusts_sizes) {
  auto graph = std::make_unique<Graph>();
  Builder builder;
  size_t node_count = 0;
  Scope scope{library, payloads, trusts_sizes, builder, node_count};
  for (const Port& input : inputs)
    Define(scope, input.name, graph->AddInput(input.fact, input.name));
  const Wires outputs = ImportContents(library.model().graph(), scope);
  graph->Complete(std::move(builder), outputs);
  return graph;
}

Wires ImportSubgraph(const onnx::GraphProto& graph, const Wires& arguments, Scope& scope) {
  // Until IR 4, initializers were listed as further inputs.
  const size_t declared = graph.input_size();
  if (arguments.size() > declared || arguments.size() + graph.initializer_size() < declared) {
    Fail(ErrorCode::kInvalidModel, "the graph \"{}\" has {} inputs, but is called with {}",
         graph.name(), declared, arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i) Define(scope, graph.input(i).name(), arguments[i]);
  return ImportContents(graph, scope);
}

Wires ImportCall(const NodeContext& call, const Wires& arguments) {
  const onnx::FunctionProto& function = *call.definition.function;
  if (arguments.size() > function.input_size()) {
    Fail(ErrorCode::kInvalidModel, "the function has {} inputs, but is called with {}",
         function.input_size(), arguments.size());
  }
  Scope scope = call.scope.Inner(call.scope.builder);
  scope.function = &function;
  scope.call_attributes = &call.attributes;
  for (int i = 0; i < function.input_size(); ++i) {
    Define(scope, function.input(i), i < arguments.size() ? arguments[i] : nullptr);
  }
  ImportNodes(function.node(), scope);
  Wires outputs;
  for (const std::string& name : function.output()) outputs.push_back(FindOutput(scope, name));
  return outputs;
}

void AppendFreeNames(const onnx::GraphProto& graph, Names& names) {
  std::unordered_set<std::string_view> known(names.begin(), names.end());
  known.insert("");
  for (const auto& input : graph.input()) known.insert(input.name());
  for (const auto& tensor : graph.initializer()) known.insert(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) known.insert(sparse.values().name());
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& output : node.output()) known.insert(output);
  }
  const auto read = [&](std::string_view name) {
    if (known.insert(name).second) names.push_back(name);
  };
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string_view name : NamesReadBy(node)) read(name);
  }
  for (const auto& output : graph.output()) read(output.name());
}

}  // namespace sanderling
