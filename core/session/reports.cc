#include "session/reports.h"

#include <unordered_map>
#include <unordered_set>

namespace sanderling {
namespace {

std::string Json(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string json = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c == '"' || c == '\\') {
      json += {'\\', 'u', '0', '0', kHex[c >> 4], kHex[c & 15]};
    } else {
      json += static_cast<char>(c);
    }
  }
  return json + '"';
}

std::string Json(Dim dim) { return dim.is_integer() ? ToString(dim) : Json(ToString(dim)); }

std::string ShapeJson(const Fact& fact) {
  if (!fact.has_rank()) return "null";
  std::string list;
  for (const Dim dim : fact.dims()) AppendItem(list, Json(dim), ",");
  return Format("[{}]", list);
}

// The fields that a node has in both reports.
std::string Identity(const Node& node, const gpu::Device* device) {
  const std::string& reason = node.origin.why_on_cpu;
  const char* provider = device != nullptr && reason.empty() ? "webgpu" : "wasm";
  return Format(R"("name":{},"op":{},"provider":"{}"{})", Json(node.origin.name),
                Json(node.op->name()), provider,
                reason.empty() ? "" : R"(,"reason":)" + Json(reason));
}

// Lists the nodes of a graph, each followed by those of its bodies.
class Explanation {
 public:
  explicit Explanation(const gpu::Device* device) : device_(device) {}

  // Gives `wire` this name, or one like it if it is taken, unless it has one already.
  const std::string& Name(Wire wire, const std::string& wanted) {
    std::string& name = names_[wire];
    if (!name.empty()) return name;
    name = wanted;
    while (name.empty() || !taken_.insert(name).second) name = Format("{}#{}", wanted, ++suffix_);
    Describe(name, wire->fact);
    return name;
  }

  // One value may be several outputs, or an input too.
  void NameOutput(Wire wire, const std::string& name) {
    if (Name(wire, name) != name && taken_.insert(name).second) Describe(name, wire->fact);
  }

  void Add(const Graph& graph) {
    for (const Node* node : graph.Sorted()) {
      const std::vector<const Fact*> facts = node->InputFacts();
      Cost cost{Dim::Unknown(), Dim::Unknown()};
      try {
        cost = node->op->Count(Inputs(facts, node->bodies), node->OutputFacts());
        cost.multiply_adds = 2 * cost.multiply_adds;
      } catch (const Error&) {
        cost.multiply_adds = Dim::Unknown();  // The count overflows.
      }
      const std::string inputs = List(node->inputs);
      AppendItem(nodes_,
                 Format(R"({{},"inputs":[{}],"outputs":[{}],"flops":{},"divisions":{}})",
                        Identity(*node, device_), inputs, List(node->outputs),
                        Json(cost.multiply_adds), Json(cost.divisions)),
                 ",");
      for (const auto& body : node->bodies) Add(*body);
    }
  }

  const std::string& nodes() const { return nodes_; }
  const std::string& values() const { return values_; }

 private:
  void Describe(const std::string& name, const Fact& fact) {
    const std::string type = fact.is_tensor() ? ToString(fact.type()) : ToString(fact);
    AppendItem(values_,
               Format(R"({}:{"type":{},"shape":{}})", Json(name), Json(type), ShapeJson(fact)),
               ",");
  }

  std::string List(Wires wires) {
    while (!wires.empty() && wires.back() == nullptr) wires.pop_back();
    std::string list;
    for (const Wire wire : wires)
      AppendItem(list, Json(wire != nullptr ? Name(wire, wire->name) : ""), ",");
    return list;
  }

  const gpu::Device* device_;
  std::unordered_map<Wire, std::string> names_;
  std::unordered_set<std::string> taken_;
  size_t suffix_ = 0;
  std::string nodes_;
  std::string values_;
};

void AddProfiles(const Routine& routine, const gpu::Device* device, std::string& nodes,
                 double& milliseconds) {
  for (const Instruction& instruction : routine.instructions) {
    for (const Routine& body : instruction.bodies) AddProfiles(body, device, nodes, milliseconds);
    const NodeProfile& profile = instruction.profile;
    if (profile.calls == 0) continue;
    const Node& node = *instruction.node;
    const double time =
        profile.milliseconds + (device != nullptr ? device->MillisecondsOf(*node.op) : 0);
    std::string shapes;
    for (const Fact& fact : profile.inputs) AppendItem(shapes, ShapeJson(fact), ",");
    AppendItem(nodes,
               Format(R"({{},"calls":{},"milliseconds":{},"flops":{},"inputShapes":[{}]})",
                      Identity(node, device), profile.calls, time,
                      static_cast<uint64_t>(2 * profile.multiply_adds), shapes),
               ",");
    milliseconds += time;
  }
}

}  // namespace

std::string ExplainAsJson(const Graph& graph, const ModelInfo& info, const Rewrites& rewrites,
                          const gpu::Device* device) {
  Explanation explanation(device);
  for (const Wire input : graph.inputs()) explanation.Name(input, input->name);
  for (size_t i = 0; i < info.outputs.size(); ++i) {
    explanation.NameOutput(graph.outputs()[i], info.outputs[i].name);
  }
  explanation.Add(graph);
  std::string counts;
  for (const auto& [rule, count] : rewrites)
    AppendItem(counts, Format("{}:{}", Json(rule), count), ",");
  return Format(R"({"nodes":[{}],"values":{{}},"rewrites":{{}}})", explanation.nodes(),
                explanation.values(), counts);
}

std::string ProfileAsJson(const Routine& routine, uint64_t peak_bytes, const gpu::Device* device) {
  std::string nodes;
  double milliseconds = 0;
  AddProfiles(routine, device, nodes, milliseconds);
  return Format(R"({"nodes":[{}],"milliseconds":{},"peakBytes":{}})", nodes, milliseconds,
                peak_bytes);
}

}  // namespace sanderling
