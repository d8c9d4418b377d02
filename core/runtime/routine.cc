#include "runtime/routine.h"

#include <unordered_map>

namespace sanderling {

Routine::Routine(const Graph& graph) : graph(&graph) {
  std::unordered_map<Wire, size_t> numbers;
  const auto slot_of = [&](Wire wire, size_t position) {
    const auto [found, is_new] = numbers.emplace(wire, slots.size());
    if (is_new) slots.push_back({wire, position});
    Slot& slot = slots[found->second];
    const Tensor* constant = wire != nullptr ? wire->fact.constant() : nullptr;
    if (constant != nullptr && is_new) slot.value = *constant;
    slot.last_use = wire == nullptr || constant != nullptr ? Slot::kForever : position;
    return found->second;
  };

  slot_of(nullptr, 0);
  for (const Wire input : graph.inputs()) slot_of(input, 0);
  for (const Node* node : graph.Sorted()) {
    const size_t position = instructions.size();
    Instruction& instruction = instructions.emplace_back(node);
    for (const Wire input : node->inputs) instruction.inputs.push_back(slot_of(input, position));
    instruction.first_output = slots.size();
    for (const Wire output : node->outputs) slot_of(output, position);
    for (const auto& body : node->bodies) instruction.bodies.emplace_back(*body);
  }
  for (const Wire output : graph.outputs()) outputs.push_back(slot_of(output, Slot::kForever));
}

Routine::Routine(Routine&&) noexcept = default;
Routine::~Routine() = default;

void Routine::Clear() {
  for (Slot& slot : slots) {
    if (slot.value.kind() != ValueKind::kNone && slot.wire->fact.constant() == nullptr) {
      slot.value = Value();
    }
  }
}

}  // namespace sanderling
