#include <array>
#include <optional>

#include "onnx/import/convolution/window_attributes.h"
#include "onnx/import/row.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/grouped_matmul.h"
#include "ops/products/half_matmul.h"
#include "ops/products/matmul.h"
#include "ops/shapes/shape_queries.h"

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

// From opset 29 on A may be a vector, which stays as it is, or a stack of matrices.
Wire LeftOperand(const SourceNode& node) {
  const Wire a = node.input(0);
  const bool transposed = node.Flag("transA");
  if (node.opset() < 29 || a->fact.dims().size() == 2) return GemmOperand(node, 0, transposed);
  if (!transposed) return a;
  Builder& builder = node.builder();
  const Wire stack = SizesOf(builder, a, 0, -2);
  const Wire last = SizeOfAxis(builder, a, -1);
  const Wire before_last = SizesOf(builder, a, -2, -1);
  const Wire matrices = Reshaped(
      builder, a,
      Concatenated(builder, {ProductOf(builder, stack), ProductOf(builder, before_last), last}));
  return Reshaped(builder, Permute(builder, matrices, {0, 2, 1}),
                  Concatenated(builder, {stack, last, before_last}));
}

// C broadcasts to the product, but not the product to C.
void CheckAddend(const Fact& c, const Fact& product) {
  for (int64_t axis = 1; product.has_rank() && axis <= std::ssize(c.dims()); ++axis) {
    Require(axis <= std::ssize(product.dims()) &&
                (MayEqual(c.dim(-axis), 1) || MayEqual(c.dim(-axis), product.dim(-axis))),
            "C is {}, which does not broadcast to {}", c, product);
  }
}

Wires ImportGemm(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire a = LeftOperand(node);
  const Wire b = GemmOperand(node, 1, false);
  // The row has widened the weights.
  const Wire stored =
      b->MadeBy<Cast>() && b->MadeBy<Cast>()->is_implicit() ? b->producer->input(0) : b;
  const bool transposed = node.Flag("transB");
  const float alpha = node.Float("alpha", 1);
  const float beta = node.Float("beta", 1);
  const ElementType type = a->fact.type();
  const Wire c = beta == 0 ? nullptr : node.input(2);

  const Dim columns = b->fact.dim(transposed ? 0 : 1);
  const auto multiply = [&](Wire bias) {
    if (!HalfMatMul::Suits(stored->fact))
      return builder.Add<MatMul>(bias ? Wires{a, b, bias} : Wires{a, b}, transposed);
    return builder.Add<HalfMatMul>(
        {a, transposed ? Permute(builder, stored, {1, 0}) : stored, bias});
  };
  if (c != nullptr && type == ElementType::kFloat32 && alpha == 1 && c->fact.has_rank() &&
      c->fact.rank() == 1 && c->fact.dim(0) == columns) {
    return {multiply(Scaled(builder, c, beta))};
  }
  Wire result = Scaled(builder, multiply(nullptr), alpha);
  if (c != nullptr) {
    CheckAddend(c->fact, result->fact);
    const ElementType sum =
        IsFloat(type) || (alpha == 1 && beta == 1) ? type : ElementType::kFloat64;
    result = Apply(builder, BinaryKind::kAdd, CastTo(builder, result, sum),
                   CastTo(builder, Scaled(builder, c, beta), sum));
  }
  return {CastTo(builder, result, type)};
}

Wires ImportGroupedMatMul(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire groups = node.input(2);
  const Wire y =
      builder.Add<GroupedMatMul>({node.input(0), node.input(1), groups}, node.Flag("transB"));
  const Wire bias = node.input(3);
  if (bias == nullptr) return {y};
  RequireSizes(bias->fact, {Ranked(node.input(1)->fact, 3, "the weights").dim(0), y->fact.dim(2)},
               "the bias");
  return {Apply(builder, BinaryKind::kAdd, y, builder.Add<Gather>({bias, groups}))};
}

Wires AddChannelsLast(const SourceNode& node, const Window& window, const OpPtr& op) {
  Builder& builder = node.builder();
  Wires inputs = node.inputs();
  const std::optional<size_t> rank = ConvolutionRank(window, inputs[0], inputs[1]);
  return {InChannelsLast(builder, inputs[0], rank, [&](Wire image) {
    inputs[0] = image;
    return builder.Add(op, inputs);
  })};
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
    ImportRow{"GroupedMatMul", ImportGroupedMatMul, kWidenFloats},
    ImportRow{"Conv", ImportConv, kWidenFloats},
    ImportRow{"ConvTranspose", ImportConvTranspose, kWidenFloats},
};

}  // namespace

ImportRows ProductsImports() { return kRows; }

}  // namespace sanderling
