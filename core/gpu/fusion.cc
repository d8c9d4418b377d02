// It walks from the outputs back, so all readers of a value have their groups when it is decided.
#include "gpu/fusion.h"

#include <algorithm>
#include <ranges>

#include "gpu/memory.h"
#include "gpu/rows.h"
#include "ops/integer/quantize.h"

namespace sanderling::gpu {
namespace {

// In instructions, as Price counts them: storing one element and loading it again, and a dispatch.
constexpr double kStoreCost = 32;
constexpr double kDispatchCost = 1e6;
// A step of a decoder has that much less arithmetic than the estimates say.
constexpr double kTokensPerEstimate = 256;

// Compilers inline every call, so these bound the time that they take.
constexpr size_t kMaxMembers = 40;
constexpr double kMaxCopies = 8;
// The inputs of a node that can be declared parameters.
constexpr size_t kMaxInputs = 31;

Price PriceOf(const Node& node) {
  const Row& row = *RowOf(*node.op);
  return row.price != nullptr ? row.price(node) : Price();
}

bool IsSkeleton(const Node& node) { return RowOf(*node.op)->drive != nullptr; }

bool ReadsSameIndex(const Use& use) {
  const std::vector<const Fact*> facts = use.node->InputFacts();
  return gpu::ReadsSameIndex(*use.node->op, Inputs(facts), use.input, use.node->output()->fact);
}

// How a group reads a value.
struct Demand {
  Wire root;
  double reads = 0;   // Of each element.
  double copies = 0;  // Places in the text, once inlined.
  // Whether it is only ever read at the index that is being stored.
  bool is_same_index = true;
};

struct Group {
  Wires members;
  // What it reads and does not compute.
  Wires operands;
  size_t tables = 0;
  size_t parameters = 0;
  bool may_fault = false;
  bool has_skeleton = false;
};

class Fuser {
 public:
  Fuser(const Placement& placement, const Estimates& estimates, const Capabilities& capabilities)
      : placement_(placement), estimates_(estimates), capabilities_(capabilities) {}

  Groups Run(const Graph& graph) {
    std::vector<const Node*> nodes = graph.Sorted();
    std::erase_if(nodes, [&](const Node* node) { return !placement_.is_on_gpu(*node); });
    for (const Node* node : nodes) Classify(*node);
    for (const Node* node : std::views::reverse(nodes)) {
      for (const Wire value : node->outputs) Decide(value);
    }
    Groups groups;
    for (auto& [root, group] : groups_) groups[root] = std::move(group.members);
    return groups;
  }

 private:
  struct Info {
    std::vector<Demand> demands;
    // Whether it follows from constants alone, as weights that are stored narrower do.
    bool is_weight = false;
    // What such a value takes once it is inlined, which is set aside for it from the start.
    size_t weight_bindings = 0;
    // Whether it can be a part of the epilogue of the skeleton before it.
    bool is_epilogue = false;
    // Whether its readers all can.
    bool is_open = false;
    bool is_viewed = false;
  };

  bool IsReadOnlyByShaders(Wire value) const {
    return std::ranges::all_of(value->uses, [&](const Use& use) {
      return use.node != nullptr && placement_.is_on_gpu(*use.node) && !placement_.ReadsOnHost(use);
    });
  }

  void Classify(const Node& node) {
    bool is_weight = true;
    bool is_epilogue = false;
    size_t bindings = node.inputs.empty() ? Parts(node.output()) : 0;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Wire input = node.inputs[i];
      if (input == nullptr || IsUniform(input)) continue;
      if (node.op->is_parameter(i) && input->fact.constant() != nullptr) continue;
      bindings += BindingsOf(input);
      if (input->fact.constant() != nullptr) continue;
      is_weight &= infos_[input].is_weight;
      is_epilogue |= infos_[input].is_open;
    }
    for (const Wire value : node.outputs) {
      Info& info = infos_[value];
      info.is_weight = is_weight && !IsSkeleton(node);
      info.weight_bindings = bindings;
      if (node.inputs.empty()) continue;
      // Narrow values are the cheaper to store, so widening is left to their readers.
      const bool takes_bytes = IsByte(node.input(0)->fact.type());
      const bool gives_bytes = IsByte(value->fact.type());
      info.is_epilogue = takes_bytes == gives_bytes ? is_epilogue : gives_bytes;
      info.is_open =
          (IsSkeleton(node) || info.is_epilogue) && IsReadOnlyByShaders(value) &&
          std::ranges::all_of(value->uses, [](const Use& use) { return ReadsSameIndex(use); });
    }
  }

  void Decide(Wire value) {
    if (value->uses.empty()) return;
    const Info& info = infos_[value];
    const std::vector<Demand> demands = info.demands;
    if (value->producer->inputs.empty()) {
      groups_[value] = {};
    } else if (IsReadOnlyByShaders(value) && !info.is_viewed && IsWorthInlining(value, info) &&
               std::ranges::all_of(demands,
                                   [&](const Demand& it) { return Fits(value, it.root); })) {
      for (const Demand& demand : demands) Join(value, demand);
    } else if (const Node& node = *value->producer;
               node.op->is_view() && !node.input(0)->fact.constant()) {
      infos_[node.input(0)].is_viewed = true;
      groups_[value] = {};
    } else {
      Join(value, {value, 1, 1});
    }
  }

  bool IsWorthInlining(Wire value, const Info& info) {
    const Node& node = *value->producer;
    if (info.demands.empty()) return false;
    const Demand& first = info.demands[0];
    const bool leads_to_store =
        info.demands.size() == 1 && first.is_same_index && !groups_[first.root].has_skeleton;
    if (IsSkeleton(node)) return leads_to_store;
    if (info.is_epilogue && !node.op->is_view() && !leads_to_store) return false;

    double reads = 0;
    for (const Demand& demand : info.demands) {
      if (demand.copies > kMaxCopies) return false;
      reads += demand.reads;
    }
    if (info.is_weight) return true;
    const double count = estimates_.CountOf(value);
    // Each of several shaders would load all the operands, where it could load one value.
    const auto is_large = [&](Wire input) { return 2 * estimates_.CountOf(input) > count; };
    if (info.demands.size() > 1 && count > 1 && std::ranges::count_if(node.inputs, is_large) > 1) {
      return false;
    }
    const double dispatch = kDispatchCost * (estimates_.is_decoder() ? kTokensPerEstimate : 1);
    return PriceOf(node).cost * (reads - 1) * count <= kStoreCost * count + dispatch;
  }

  // `group` once it computes `value`.
  static Group With(Group group, Wire value) {
    const Node& node = *value->producer;
    const Price price = PriceOf(node);
    group.members.push_back(value);
    std::erase(group.operands, value);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Wire input = node.inputs[i];
      if (input == nullptr || IsUniform(input)) continue;
      if (node.op->is_parameter(i)) {
        ++group.parameters;
      } else if (std::ranges::find(group.operands, input) == group.operands.end()) {
        group.operands.push_back(input);
      }
    }
    group.tables += price.has_table ? 1 : 0;
    group.may_fault |= price.may_fault;
    group.has_skeleton |= IsSkeleton(node);
    return group;
  }

  size_t Parts(Wire value) const {
    const auto width = static_cast<double>(ByteWidth(value->fact.type()));
    return PartCount(capabilities_, estimates_.CountOf(value) * width);
  }

  size_t BindingsOf(Wire value) {
    return infos_[value].is_weight ? infos_[value].weight_bindings : Parts(value);
  }

  bool Fits(Wire value, Wire root) {
    const Group group = With(groups_[root], value);
    size_t bindings = Parts(root) + group.tables + (group.may_fault ? 1 : 0);
    for (const Wire operand : group.operands) bindings += BindingsOf(operand);
    return bindings <= capabilities_.max_storage_buffers && group.members.size() <= kMaxMembers &&
           group.operands.size() + group.parameters <= kMaxInputs;
  }

  void Join(Wire value, const Demand& demand) {
    Group& group = groups_[demand.root];
    group = With(std::move(group), value);
    const Node& node = *value->producer;
    const double taps = std::max(PriceOf(node).taps, 1.f);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Wire input = node.inputs[i];
      if (input == nullptr || input->producer == nullptr || node.op->is_parameter(i)) continue;
      std::vector<Demand>& demands = infos_[input].demands;
      auto found = std::ranges::find(demands, demand.root, &Demand::root);
      if (found == demands.end()) found = demands.insert(found, {demand.root});
      const double spread = estimates_.CountOf(value) / std::max(estimates_.CountOf(input), 1.0);
      // A skeleton is computed once, however often its result is read.
      found->reads += IsSkeleton(node) ? taps : demand.reads * taps * Spread(node, spread);
      found->copies += IsSkeleton(node) ? 1 : demand.copies;
      found->is_same_index &= demand.is_same_index && ReadsSameIndex({&node, i});
    }
  }

  // How often an element of an operand is read, if the output has `ratio` times as many. The parts
  // of a Concat are read once, though each is smaller.
  static double Spread(const Node& node, double ratio) {
    const bool joins = node.op->selects_from(1) && !node.op->is_elementwise();
    return joins ? 1 : std::max(ratio, 1.0 / static_cast<double>(node.outputs.size()));
  }

  const Placement& placement_;
  const Estimates& estimates_;
  const Capabilities& capabilities_;
  std::unordered_map<Wire, Info> infos_;
  std::unordered_map<Wire, Group> groups_;
};

}  // namespace

bool IsUniform(Wire wire) {
  const Tensor* constant = wire->fact.constant();
  return constant != nullptr && constant->count() <= 1;
}

Groups Fuse(const Graph& graph, const Placement& placement, const Estimates& estimates,
            const Capabilities& capabilities) {
  return Fuser(placement, estimates, capabilities).Run(graph);
}

}  // namespace sanderling::gpu
