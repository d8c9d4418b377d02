// The hash merge, for sparse tensors with one cell at each address.
#include "ops/indexing/sparse_merge.h"

#include <optional>
#include <utility>

#include "ops/elementwise/elementwise.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

bool HasMappedDimensions(const Fact& labels) {
  return labels.has_rank() && labels.dim(1).is_integer() && labels.dim(1).value() >= 1;
}

bool HasOneCellPerEntry(const Fact& cells) {
  return cells.has_rank() && Product(std::span(cells.dims()).subspan(1)) == 1;
}

std::optional<SparseMerge::Inlined> AsOneOperator(const Graph& combine) {
  const Wire result = combine.outputs()[0];
  const Binary* binary = result->MadeBy<Binary>();
  if (binary == nullptr) return std::nullopt;
  const Wire a = combine.inputs()[0];
  const Wire b = combine.inputs()[1];
  const Wires& operands = result->producer->inputs;
  if (operands != Wires{a, b} && operands != Wires{b, a}) return std::nullopt;
  return SparseMerge::Inlined{binary->kind(), operands[0] == b};
}

void UseHashMerge(const Node& node, Patch& patch) {
  const SparseMerge* merge = node.As<SparseMerge>();
  if (merge == nullptr || merge->is_hashed()) return;
  const Graph& combine = *node.bodies[0];
  const auto fact = [&](size_t input) -> const Fact& { return node.input(input)->fact; };
  if (combine.fault() || fact(1).type() != fact(3).type() ||
      !(HasMappedDimensions(fact(0)) || HasMappedDimensions(fact(2))) ||
      !(HasOneCellPerEntry(fact(1)) || HasOneCellPerEntry(fact(3)))) {
    return;
  }
  const std::optional<SparseMerge::Inlined> inlined = AsOneOperator(combine);
  Wires inputs = node.inputs;
  Bodies bodies;
  if (inlined) {
    inputs.resize(inputs.size() - node.capture_count);
  } else {
    bodies.push_back(Copy(combine));
  }
  const Wires outputs = patch.AddNode(MakeOp<SparseMerge>(inlined), inputs, std::move(bodies),
                                      inlined ? 0 : node.capture_count);
  for (size_t i = 0; i < outputs.size(); ++i) patch.Replace(node.outputs[i], outputs[i]);
}

}  // namespace

Rules SparseMergeRules() { return {{"hash-merge", Exactness::kExact, UseHashMerge}}; }

}  // namespace sanderling
