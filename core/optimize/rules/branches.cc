// Branches whose condition is known at load.
#include "ops/control/control_flow.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

void InlineTakenBranch(const Node& node, Patch& patch) {
  if (node.As<If>() == nullptr || !IsConstant(node.input(0))) return;
  const Tensor& condition = *node.input(0)->fact.constant();
  if (condition.count() != 1) return;
  const Graph& branch = *node.bodies[condition.IntAt(0) != 0 ? 0 : 1];
  const Wires results = patch.Inline(branch, Wires(node.inputs.begin() + 1, node.inputs.end()));
  for (size_t i = 0; i < node.outputs.size(); ++i) patch.Replace(node.outputs[i], results[i]);
}

}  // namespace

Rules BranchRules() { return {{"constant-branch", Exactness::kExact, InlineTakenBranch}}; }

}  // namespace sanderling
