#include <unordered_map>

#include "graph/graph.h"

namespace sanderling {

std::string ToString(const Origin& origin) {
  return origin.name.empty() ? origin.op_type : Format("{} \"{}\"", origin.op_type, origin.name);
}

std::string ToString(const Graph& graph) {
  if (graph.fault()) return Format("fault: {}\n", graph.fault()->what());
  std::unordered_map<Wire, size_t> numbers;
  const auto list = [&](const Wires& wires, bool with_facts) {
    std::string text;
    for (const Wire wire : wires) {
      if (wire == nullptr || wire->fact.constant() != nullptr) {
        AppendItem(text, wire == nullptr ? "_" : ToString(wire->fact));
        continue;
      }
      AppendItem(text, Format("%{}", numbers.emplace(wire, numbers.size()).first->second));
      if (with_facts) text += Format(": {}", wire->fact);
    }
    return text;
  };

  std::string text = Format("({})\n", list(graph.inputs(), true));
  for (const Node* node : graph.Sorted()) {
    text += Format("{} = {}({})\n", list(node->outputs, true), node->op->name(),
                   list(node->inputs, false));
    for (const auto& body : node->bodies) text += Format("begin {}end\n", *body);
  }
  return text + Format("return {}\n", list(graph.outputs(), false));
}

}  // namespace sanderling
