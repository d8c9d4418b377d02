// A product need not compute the rows that a Slice after it drops, such as all but a decoder's last
// logits.
#include "ops/movement/slice.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

constexpr Capture x{0};

// The one input of `node` that has the rows of its result, if each follows from its own.
std::optional<size_t> InputWithRows(const Node& node) {
  if (!node.op->is_rowwise() && !node.op->is_elementwise()) return std::nullopt;
  const Fact& result = node.output()->fact;
  std::optional<size_t> found;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] == nullptr) continue;
    const Fact& fact = node.inputs[i]->fact;
    if (!fact.has_rank()) return std::nullopt;
    const bool is_weight = node.op->is_rowwise() && node.op->is_weight(i);
    // A vector of weights would take an axis of the result.
    if (is_weight && i == 1 && fact.rank() < 2 && IsFloat(fact.type())) return std::nullopt;
    if (is_weight || fact.rank() < 2) continue;
    if (found || fact.rank() != result.rank() || fact.dim(-2) != result.dim(-2))
      return std::nullopt;
    found = i;
  }
  return !node.op->is_rowwise() || found == 0 ? found : std::nullopt;
}

// Passing only element-wise nodes would gain little, and could part those that fuse.
bool FollowsProduct(Wire wire) {
  while (wire->producer != nullptr && HasOneUse(wire)) {
    const std::optional<size_t> input = InputWithRows(*wire->producer);
    if (!input || wire->producer->op->is_rowwise()) return input.has_value();
    wire = wire->producer->inputs[*input];
  }
  return false;
}

Wire SliceEarlier(Match& m) {
  const std::vector<const Fact*> facts = m.node().InputFacts();
  const std::optional<Ints> axes = Slice::Axes(Inputs(facts));
  if (!axes || *axes != Ints{std::ssize(m[x]->fact.dims()) - 2} || !FollowsProduct(m[x]))
    return Decline();
  const Node& maker = *m[x]->producer;
  Wires operands = maker.inputs;
  Wire& rows = operands[*InputWithRows(maker)];
  Wires bounds = m.node().inputs;
  bounds[0] = rows;
  rows = m.Add(m.node().op, bounds);
  m.set_origin(maker.origin);
  return m.Add(maker.op, operands);
}

}  // namespace

Rules RowRules() {
  // A product of fewer rows may take another kernel.
  return {{"slice-rows-earlier", Exactness::kRounding, MadeBy<Slice>(x), SliceEarlier}};
}

}  // namespace sanderling
