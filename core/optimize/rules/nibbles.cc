// A table of 4-bit elements stays as small as the file has it. Other constants are unpacked at
// load.
#include "ops/integer/nibbles.h"

#include "graph/evaluate.h"
#include "ops/indexing/gather.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

bool UnpacksConstant(const Node& node) {
  return node.As<UnpackNibbles>() != nullptr && IsConstant(node.input(0));
}

void GatherBeforeUnpacking(const Node& node, Patch& patch) {
  if (!UnpacksConstant(node)) return;
  const size_t rank = node.output()->fact.rank();
  for (const auto& [user, input] : node.output()->uses) {
    const auto* gather = user != nullptr && input == 0 ? user->As<Gather>() : nullptr;
    if (gather == nullptr || ResolveAxis(gather->axis(), rank) + 1 == rank) continue;
    patch.set_origin(user->origin);
    const Wire rows = patch.Add(user->op, {node.input(0), user->input(1)});
    patch.Replace(user->output(), patch.Add(node.op, {rows}));
  }
}

void UnpackNow(const Node& node, Patch& patch) {
  if (!UnpacksConstant(node)) return;
  const Value elements = Evaluate(*node.op, {*node.input(0)->fact.constant()})[0];
  patch.Replace(node.output(), patch.Constant(elements.tensor()));
}

}  // namespace

Rules NibbleRules() {
  return {
      {"gather-before-unpacking", Exactness::kLowering, GatherBeforeUnpacking},
      {"unpack-nibbles", Exactness::kLowering, UnpackNow},
  };
}

}  // namespace sanderling
