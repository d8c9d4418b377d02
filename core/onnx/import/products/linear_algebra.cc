#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/transpose.h"
#include "ops/products/determinant.h"
#include "ops/products/einsum.h"
#include "ops/products/inverse.h"
#include "ops/products/matmul.h"
#include "ops/reduction/reduce.h"

namespace sanderling {
namespace {

Wires ImportDet(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire matrices = ImplicitCastTo(builder, node.input(0), ElementType::kFloat64);
  return {CastTo(builder, builder.Add<Determinant>({matrices}), node.input(0)->fact.type())};
}

Wires ImportInverse(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire matrices = ImplicitCastTo(builder, node.input(0), ElementType::kFloat64);
  return {CastTo(builder, builder.Add<MatrixInverse>({matrices}), node.input(0)->fact.type())};
}

Wires ImportEinsum(const SourceNode& node) {
  return {Einsum(node.builder(), node.String("equation"), node.inputs())};
}

// |a - b|^2 is |a|^2 + |b|^2 - 2ab, which rounding may take below 0.
Wires ImportCDist(const SourceNode& node) {
  using enum BinaryKind;
  Builder& builder = node.builder();
  const bool takes_root = node.Choice("metric", {"sqeuclidean", "euclidean"}) == 1;
  const Wire a = node.input(0);
  const Wire b = builder.Add<Transpose>({node.input(1)}, Shape{1, 0});
  const Wire squares = Apply(builder, kAdd, ReduceAlong(builder, ReduceKind::kSumSquare, a, {1}),
                             ReduceAlong(builder, ReduceKind::kSumSquare, b, {0}));
  const Wire products = Apply(builder, {UnaryKind::kAffine, -2}, MatrixProduct(builder, a, b));
  const Wire y = Apply(builder, {UnaryKind::kRelu}, Apply(builder, kAdd, products, squares));
  return {takes_root ? Apply(builder, {UnaryKind::kSqrt}, y) : y};
}

constexpr ImportRow kRows[] = {
    {"Det", ImportDet},
    {"Einsum", ImportEinsum, kWidenAll},
    {"com.microsoft.CDist", ImportCDist},
    {"com.microsoft.Inverse", ImportInverse},
};

}  // namespace

ImportRows LinearAlgebraImports() { return kRows; }

}  // namespace sanderling
