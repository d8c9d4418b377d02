#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"

namespace sanderling {
namespace {

// Before opset 6 the type is given by its name in TensorProto.
ElementType TargetType(const SourceNode& node) {
  if (node.opset() >= 6) return node.Type("to");
  return ElementTypeFromCode(
      1 + node.Choice("to", {"FLOAT", "UINT8", "INT8", "UINT16", "INT16", "INT32", "INT64",
                             "STRING", "BOOL", "FLOAT16", "DOUBLE", "UINT32", "UINT64"}));
}

Wires ImportCast(const SourceNode& node, ElementType to) {
  const Wire x = node.input(0);
  if (x->fact.type() == to) return {x};
  const Narrowing narrowing{node.Flag("saturate", true),
                            node.Meaning<Narrowing::Rounding>(
                                "round_mode", {{"up", Narrowing::Rounding::kUp},
                                               {"down", Narrowing::Rounding::kDown},
                                               {"nearest", Narrowing::Rounding::kNearest}})};
  return {node.builder().Add<Cast>({x}, to, narrowing)};
}

constexpr ImportRow kRows[] = {
    {"Cast", [](const SourceNode& node) { return ImportCast(node, TargetType(node)); }},
    {"CastLike",
     [](const SourceNode& node) { return ImportCast(node, node.input(1)->fact.type()); }},
    {"BitCast", [](const SourceNode& node) { return node.Become<BitCast>(node.Type("to")); }},
};

}  // namespace

ImportRows CastsImports() { return kRows; }

}  // namespace sanderling
