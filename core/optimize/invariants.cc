#include "optimize/invariants.h"

#include <algorithm>
#include <utility>

#include "graph/builder.h"
#include "ops/control/control_flow.h"
#include "optimize/queries.h"

namespace sanderling {

std::vector<size_t> NodesBehindWeights(const Graph& graph) {
  const std::vector<const Node*> sorted = graph.Sorted();
  std::vector<bool> is_invariant(graph.id_limit());
  const auto made_of_constants = [&](Wire wire) {
    return wire != nullptr && wire->producer != nullptr && is_invariant[wire->producer->id];
  };
  for (const Node* node : sorted) {
    is_invariant[node->id] = node->bodies.empty() && !node->op->is_random() &&
                             !node->op->is_on_device() &&
                             std::ranges::all_of(node->inputs, [&](Wire input) {
                               return !input || IsConstant(input) || made_of_constants(input);
                             });
  }

  std::vector<bool> is_wanted(graph.id_limit());
  std::vector<size_t> ids;
  for (size_t position = sorted.size(); position-- > 0;) {
    const Node& node = *sorted[position];
    if (is_wanted[node.id]) ids.push_back(node.id);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool is_weight = is_wanted[node.id] || node.op->is_weight(i) || !node.bodies.empty();
      if (is_weight && made_of_constants(node.inputs[i])) {
        is_wanted[node.inputs[i]->producer->id] = true;
      }
    }
  }
  std::ranges::reverse(ids);
  return ids;
}

void PassConstantStates(const Node& node, Graph& body) {
  const auto* op = dynamic_cast<const Iteration*>(node.op.get());
  if (op == nullptr || body.fault()) return;
  const auto [count, first_input, first_result] = op->states();
  Patch patch;
  for (size_t i = 0; i < count; ++i) {
    const Wire initial = node.input(first_input + i);
    const Wire state = body.inputs()[first_input + i];
    if (IsConstant(initial) && body.outputs()[first_result + i] == state) {
      patch.Replace(state, patch.Constant(*initial->fact.constant()));
    }
  }
  std::vector<size_t> touched;
  if (!patch.empty()) body.Apply(std::move(patch), touched);
}

}  // namespace sanderling
