#include <array>
#include <utility>

#include "onnx/import/convolution/window_attributes.h"
#include "onnx/import/row.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/transpose.h"
#include "ops/products/matmul.h"

namespace sanderling {
namespace {

Wires ImportMatMul(const SourceNode& node) {
  return {MatrixProduct(node.builder(), node.input(0), node.input(1))};
}

// Integers are scaled in float64, since the factor may be a fraction.
Wire Scaled(Builder& builder, Wire x, float factor) {
  if (factor == 1) return x;
  if (!IsFloat(x->fact.type())) x = CastTo(builder, x, ElementType::kFloat64);
  return Apply(builder, BinaryKind::kMul, x, ScalarLike(builder, x, factor));
}

Wire GemmOperand(const SourceNode& node, size_t index, bool transpose) {
  const Wire x = node.input(index);
  Require(!x->fact.has_rank() || x->fact.rank() == 2, "input {} is {} but must be a matrix", index,
          x->fact);
  if (!transpose && x->fact.has_rank()) return x;
  // Even a transposition that moves nothing checks the rank, once that is known.
  return node.builder().Add<Transpose>({x}, transpose ? Shape{1, 0} : Shape{0, 1});
}

// C broadcasts to the product, but not the product to C.
void CheckAddend(const Fact& c, const Fact& product) {
  for (int64_t axis = 1; axis <= std::ssize(c.dims()); ++axis) {
    Require(axis <= 2 && (MayEqual(c.dim(-axis), 1) || MayEqual(c.dim(-axis), product.dim(-axis))),
            "C is {}, which does not broadcast to {}", c, product);
  }
}

Wires ImportGemm(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire a = GemmOperand(node, 0, node.Flag("transA"));
  const Wire b = GemmOperand(node, 1, false);
  const bool transposed = node.Flag("transB");
  const float alpha = node.Float("alpha", 1);
  const float beta = node.Float("beta", 1);
  const ElementType type = a->fact.type();
  const Wire c = beta == 0 ? nullptr : node.input(2);

  const Dim columns = b->fact.dim(transposed ? 0 : 1);
  if (c != nullptr && type == ElementType::kFloat32 && alpha == 1 && c->fact.has_rank() &&
      c->fact.rank() == 1 && c->fact.dim(0) == columns) {
    return {builder.Add<MatMul>({a, b, Scaled(builder, c, beta)}, transposed)};
  }
  Wire result = Scaled(builder, builder.Add<MatMul>({a, b}, transposed), alpha);
  if (c != nullptr) {
    CheckAddend(c->fact, result->fact);
    const ElementType sum =
        IsFloat(type) || (alpha == 1 && beta == 1) ? type : ElementType::kFloat64;
    result = Apply(builder, BinaryKind::kAdd, CastTo(builder, result, sum),
                   CastTo(builder, Scaled(builder, c, beta), sum));
  }
  return {CastTo(builder, result, type)};
}

Wires AddChannelsLast(const SourceNode& node, const Window& window, OpPtr op) {
  const size_t rank = ConvolutionRank(window, node.input(0), node.input(1));
  Builder& builder = node.builder();
  Wires inputs = node.inputs();
  inputs[0] = ChannelsLast(builder, inputs[0], rank);
  return {ChannelsFirst(builder, builder.Add(std::move(op), inputs), rank)};
}

Wires ImportConv(const SourceNode& node) {
  const Window window = ReadWindow(node);
  return AddChannelsLast(node, window, MakeOp<Conv>(window, node.Int("group", 1)));
}

Wires ImportConvTranspose(const SourceNode& node) {
  const TransposedWindow geometry{ReadWindow(node), node.IntList("output_padding"),
                                  node.IntList("output_shape")};
  return AddChannelsLast(node, geometry.window,
                         MakeOp<ConvTranspose>(geometry, node.Int("group", 1)));
}

constexpr std::array kRows{
    ImportRow{"MatMul", ImportMatMul},
    ImportRow{"Gemm", ImportGemm, kWidenFloats},
    ImportRow{"Conv", ImportConv, kWidenFloats},
    ImportRow{"ConvTranspose", ImportConvTranspose, kWidenFloats},
};

}  // namespace

ImportRows ProductsImports() { return kRows; }

}  // namespace sanderling
