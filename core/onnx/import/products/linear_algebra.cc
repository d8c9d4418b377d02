#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/products/determinant.h"
#include "ops/products/einsum.h"

namespace sanderling {
namespace {

Wires ImportDet(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire matrices = ImplicitCastTo(builder, node.input(0), ElementType::kFloat64);
  return {CastTo(builder, builder.Add<Determinant>({matrices}), node.input(0)->fact.type())};
}

Wires ImportEinsum(const SourceNode& node) {
  return {Einsum(node.builder(), node.String("equation"), node.inputs())};
}

constexpr ImportRow kRows[] = {
    {"Det", ImportDet},
    {"Einsum", ImportEinsum, kWidenAll},
};

}  // namespace

ImportRows LinearAlgebraImports() { return kRows; }

}  // namespace sanderling
