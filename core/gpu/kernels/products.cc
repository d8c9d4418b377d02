// Matrix products and convolutions, of floats, bytes and blocks. Each becomes a bare Contraction of
// floats. What widens its operands, and what follows its sums, is then fused like any other node.
#include "ops/integer/products.h"

#include "gpu/kernels/block_weights.h"
#include "gpu/kernels/contraction.h"
#include "gpu/kernels/elementwise.h"
#include "gpu/kernels/window.h"
#include "gpu/rows.h"
#include "graph/evaluate.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/quantize.h"
#include "ops/movement/transpose.h"
#include "ops/products/block_matmul.h"
#include "ops/products/expert_matmul.h"
#include "ops/products/half_matmul.h"
#include "ops/products/matmul.h"
#include "optimize/queries.h"

namespace sanderling::gpu {
namespace {

using enum ElementType;

// Constant weights are permuted at load, in the type that they are stored in.
Wire Permuted(Builder& builder, Wire weights, const Shape& permutation) {
  if (const Tensor* constant = weights->fact.constant()) {
    return builder.Constant(Evaluate(*MakeOp<Transpose>(permutation), {*constant})[0].tensor());
  }
  const Node* maker = weights->producer;
  if (maker != nullptr && IsConstant(maker->input(0))) {
    OpPtr op = maker->As<Cast>() != nullptr ? maker->op : nullptr;
    if (const auto* dequantize = maker->As<DequantizeLinear>();
        dequantize && dequantize->block_size() == 0) {
      const bool is_per_axis = maker->input(1)->fact.count() != 1;
      const size_t axis = is_per_axis ? ResolveAxis(dequantize->axis(), permutation.size()) : 0;
      op = dequantize->Along(Inverse(permutation)[axis]);
    }
    if (op != nullptr) {
      Wires inputs = maker->inputs;
      inputs[0] = Permuted(builder, inputs[0], permutation);
      return builder.Add(op, inputs);
    }
  }
  return Permute(builder, weights, permutation);
}

Wire Arranged(Builder& builder, const Op& real, Wire weights) {
  const auto* conv = dynamic_cast<const Convolution*>(&real);
  return conv == nullptr ? weights
                         : Permuted(builder, weights, TapsFirst(*conv, weights->fact.rank()));
}

Wire ApplyIfGiven(Builder& builder, BinaryKind kind, Wire x, Wire operand) {
  return operand == nullptr ? x : Apply(builder, kind, x, operand);
}

Wires ExpandFloats(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  const Wire weights = Arranged(builder, *node.op, node.input(1));
  const Wire sums =
      builder.Add<Contraction>({node.input(0), weights}, node.op->name(), node.op, kFloat32);
  return {SpellOutEpilogue(builder, node,
                           ApplyIfGiven(builder, BinaryKind::kAdd, sums, node.input(2)))};
}

Wires ExpandHalves(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  const Wire sums =
      builder.Add<Contraction>({node.input(0), CastTo(builder, node.input(1), kFloat32)},
                               node.op->name(), MakeOp<MatMul>(), kFloat32);
  return {SpellOutEpilogue(builder, node,
                           ApplyIfGiven(builder, BinaryKind::kAdd, sums, node.input(2)))};
}

Wires ExpandBlocks(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  using enum BlockMatMul::Input;
  const Wire weights = Dequantized(builder, node.As<BlockMatMul>()->format(), node.input(kWeights),
                                   node.input(kScales), node.input(kZeroPoints));
  const Wire sums = builder.Add<Contraction>({node.input(kX), weights}, node.op->name(),
                                             MakeOp<MatMul>(/*transposed_b=*/true), kFloat32);
  return {SpellOutEpilogue(builder, node,
                           ApplyIfGiven(builder, BinaryKind::kAdd, sums, node.input(kBias)))};
}

Wires ExpandExperts(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  using enum ExpertMatMul::Input;
  const ExpertFormat& format = node.As<ExpertMatMul>()->format();
  BlockFormat all = format.matrix;
  all.columns *= format.experts;
  const Wire weights = format.holds_floats()
                           ? node.input(kWeights)
                           : Dequantized(builder, all, node.input(kWeights), node.input(kScales),
                                         node.input(kZeroPoints));
  return {builder.Add<ExpertSums>({node.input(kX), weights, node.input(kChoices)}, format)};
}

Wires ExpandIntegers(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  using enum IntegerProduct::Input;
  const OpPtr& real = node.As<IntegerProduct>()->real();
  const auto centered = [&](Wire bytes, Wire zero) {
    const Wire x = CastTo(builder, bytes, kFloat32);
    if (zero == nullptr || SplatValue(zero) == 0) return x;
    const Tensor* known = zero->fact.constant();
    return Apply(builder, BinaryKind::kSub, x,
                 known != nullptr ? builder.Constant(Convert(*known, kFloat32))
                                  : CastTo(builder, zero, kFloat32));
  };
  const Wire x = centered(node.input(kX), node.input(kXZero));
  const Wire weights =
      centered(Arranged(builder, *real, node.input(kWeights)), node.input(kWeightZero));
  Wire y = builder.Add<Contraction>({x, weights}, node.op->name(), real, kInt32);
  y = ApplyIfGiven(builder, BinaryKind::kAdd, y, node.input(kBias));
  if (node.input(kScale) == nullptr) return {y};
  y = Apply(builder, BinaryKind::kMul, CastTo(builder, y, kFloat32), node.input(kScale));
  y = SpellOutEpilogue(builder, node,
                       ApplyIfGiven(builder, BinaryKind::kAdd, y, node.input(kShift)));
  if (node.input(kYZero) == nullptr) return {y};
  return {Quantized(builder, y, ScalarLike(builder, y, 1), node.input(kYZero))};
}

constexpr Row kRows[] = {
    {.op = &typeid(MatMul),
     .is_heavy = true,
     .refuse =
         [](const Node& node) {
           return HoldsFloat32(node.output()) ? nullptr
                                              : "its operands are neither floats nor bytes";
         },
     .expand = ExpandFloats},
    {.op = &typeid(Conv), .is_heavy = true, .refuse = RefuseWindow, .expand = ExpandFloats},
    {.op = &typeid(ConvTranspose),
     .is_heavy = true,
     .refuse = RefuseWindow,
     .expand = ExpandFloats},
    {.op = &typeid(HalfMatMul), .is_heavy = true, .expand = ExpandHalves},
    {.op = &typeid(BlockMatMul), .is_heavy = true, .expand = ExpandBlocks},
    {.op = &typeid(ExpertMatMul), .is_heavy = true, .expand = ExpandExperts},
    {.op = &typeid(IntegerProduct),
     .is_heavy = true,
     .refuse =
         [](const Node& node) {
           return node.As<IntegerProduct>()->conv() != nullptr ? RefuseWindow(node) : nullptr;
         },
     .expand = ExpandIntegers},
};

}  // namespace

Rows ProductRows() { return kRows; }

}  // namespace sanderling::gpu
