// The domain ai.sanderling.
#include "ops/indexing/sparse_merge.h"

#include "onnx/import/row.h"

namespace sanderling {
namespace {

Wires ImportSparseMerge(const SourceNode& node) {
  const size_t arguments = node.GraphInputCount("combine");
  Require(arguments == 2, "combine must have 2 inputs, not {}", arguments);
  const Fact cell(SparseMerge::CellType(node.input(1)->fact, node.input(3)->fact), {});
  return node.AddWithBodies(MakeOp<SparseMerge>(), node.inputs(), {{"combine", {cell, cell}}});
}

constexpr ImportRow kRows[] = {
    {"ai.sanderling.SparseMerge", ImportSparseMerge},
};

}  // namespace

ImportRows SparseMergeImports() { return kRows; }

}  // namespace sanderling
