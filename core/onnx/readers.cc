#include "onnx/readers.h"

#include <unordered_set>

#include "onnx/graph_import.h"

namespace sanderling {

Readers::Readers(const onnx::GraphProto& graph) {
  std::vector<std::string_view> escaping;
  for (const onnx::NodeProto& node : graph.node()) {
    for (int i = 0; i < node.input_size(); ++i) readings_[node.input(i)].push_back({&node, i});
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) AppendFreeNames(attribute.g(), escaping);
    }
  }
  for (const auto& output : graph.output()) escaping.push_back(output.name());
  for (const std::string_view name : escaping) readings_[name].push_back({});
  readings_.erase("");
}

bool Readers::AllAccept(std::string_view name,
                        FunctionRef<Verdict(const onnx::NodeProto&, int)> judge) const {
  std::vector<std::string_view> open{name};
  std::unordered_set<std::string_view> seen;
  while (!open.empty()) {
    const auto found = readings_.find(open.back());
    const bool is_new = seen.insert(open.back()).second;
    open.pop_back();
    if (!is_new || found == readings_.end()) continue;
    for (const auto& [node, input] : found->second) {
      const Verdict verdict = node != nullptr ? judge(*node, input) : Verdict::kRefused;
      if (verdict == Verdict::kRefused) return false;
      if (verdict == Verdict::kPassedOn)
        open.insert(open.end(), node->output().begin(), node->output().end());
    }
  }
  return true;
}

}  // namespace sanderling
