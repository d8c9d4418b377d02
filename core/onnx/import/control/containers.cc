// Operators on sequences and optionals.
#include "onnx/import/row.h"
#include "ops/control/optional.h"
#include "ops/control/sequence.h"

namespace sanderling {

namespace {

Wires ImportOptional(const SourceNode& node) {
  if (node.input(0) != nullptr) return node.inputs();
  return node.Become<EmptyOptional>(node.DeclaredFact("type"));
}

constexpr ImportRow kRows[] = {
    {"ConcatFromSequence",
     [](const SourceNode& node) {
       return node.Become<ConcatFromSequence>(node.Int("axis"), node.Flag("new_axis"));
     }},
    {"Optional", ImportOptional},
    {"OptionalGetElement",
     [](const SourceNode& node) { return node.Become<OptionalGetElement>(); }},
    {"OptionalHasElement",
     [](const SourceNode& node) { return node.Become<OptionalHasElement>(); }},
    {"SequenceAt", [](const SourceNode& node) { return node.Become<SequenceAt>(); }},
    {"SequenceConstruct",
     [](const SourceNode& node) {
       return node.Become<SequenceConstruct>(node.input(0)->fact.type());
     }},
    {"SequenceEmpty",
     [](const SourceNode& node) {
       return node.Become<SequenceConstruct>(node.Type("dtype", ElementType::kFloat32));
     }},
    {"SequenceErase", [](const SourceNode& node) { return node.Become<SequenceErase>(); }},
    {"SequenceInsert", [](const SourceNode& node) { return node.Become<SequenceInsert>(); }},
    {"SequenceLength", [](const SourceNode& node) { return node.Become<SequenceLength>(); }},
    {"SplitToSequence",
     [](const SourceNode& node) {
       return node.Become<SplitToSequence>(node.Int("axis"), node.Flag("keepdims"));
     }},
};

}  // namespace

ImportRows ContainersImports() { return kRows; }

}  // namespace sanderling
