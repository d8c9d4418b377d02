// The fused float operators that onnxruntime's optimiser writes. They are taken apart again, and
// our own rules fuse the parts.
#include <algorithm>

#include "onnx/import/table.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/transpose.h"
#include "ops/products/matmul.h"
#include "ops/reduction/normalization.h"
#include "ops/reduction/reduce.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum UnaryKind;

Wire Plus(Builder& builder, Wire x, Wire optional) {
  return optional != nullptr ? Apply(builder, BinaryKind::kAdd, x, optional) : x;
}

template <UnaryKind kKind>
Wires ImportBiased(const SourceNode& node) {
  return {Apply(node.builder(), {kKind}, Plus(node.builder(), node.input(0), node.input(1)))};
}

Wires ImportQuickGelu(const SourceNode& node) {
  return {Apply(node.builder(), {kSwish, node.Float("alpha", 1.702f)}, node.input(0))};
}

Wires ImportSimplifiedLayerNorm(const SourceNode& node) {
  const LayerNormOptions options{node.Int("axis", -1), node.Float("epsilon", 1e-5f), false,
                                 node.wants(1)};
  Builder& builder = node.builder();
  const Wire x = node.input(0);
  const Wire scale = node.input(1);
  const Wires outputs =
      builder.AddNode(MakeOp<LayerNorm>(options), {x, CastTo(builder, scale, x->fact.type())});
  return {CastTo(builder, outputs[0], scale->fact.type()),
          options.statistics ? CastTo(builder, outputs[2], node.Type("stash_type")) : nullptr};
}

template <bool kCentered>
Wires ImportSkipLayerNorm(const SourceNode& node) {
  Builder& builder = node.builder();
  // The bias comes first, so that it can go into the product that makes the input.
  const Wire sum =
      Plus(builder, Plus(builder, node.input(0), node.input(kCentered ? 4 : 3)), node.input(1));
  const LayerNormOptions options{-1, node.Float("epsilon", 1e-12f), kCentered,
                                 node.wants(1) || node.wants(2)};
  Wires outputs = builder.AddNode(MakeOp<LayerNorm>(options),
                                  {sum, node.input(2), kCentered ? node.input(3) : nullptr});
  outputs.resize(3);
  outputs.push_back(sum);
  return outputs;
}

Wires ImportEmbedLayerNorm(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire ids = node.input(0);
  Require(!node.input(1) == !node.input(4), "segment ids go with their embeddings");
  const auto embed = [&](size_t table, Wire indices) {
    return builder.Add<Gather>({node.input(table), indices});
  };
  const Wire positions =
      node.input(8) ? node.input(8) : CountUpTo(builder, SizeOfAxis(builder, ids, 1));
  Wire sum = Plus(builder, embed(2, ids), embed(3, positions));
  if (node.input(1) != nullptr) sum = Plus(builder, sum, embed(4, node.input(1)));
  const Wire normalized = builder.Add<LayerNorm>(
      {sum, node.input(5), node.input(6)}, LayerNormOptions{-1, node.Float("epsilon", 1e-12f)});
  const Wire mask = node.input(7) ? node.input(7) : Apply(builder, BinaryKind::kSub, ids, ids);
  const Wire is_token = Apply(builder, BinaryKind::kEqual, mask, ScalarLike(builder, mask, 1));
  const Wire lengths = ReduceAlong(builder, ReduceKind::kSum,
                                   CastTo(builder, is_token, ElementType::kInt32), {1}, false);
  return {normalized, lengths, sum};
}

Wire Activated(const SourceNode& node, Wire x, float alpha, float beta) {
  constexpr UnaryKind kKinds[] = {
      kRelu,  kSigmoid, kTanh,     kLeakyRelu, kHardSigmoid,     kHardSwish,
      kClamp, kElu,     kSoftplus, kSoftsign,  kThresholdedRelu, kSelu};
  if (!node.Has("activation")) return x;
  const size_t choice =
      node.Choice("activation", {"Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "HardSwish",
                                 "Clip", "Elu", "Softplus", "Softsign", "ThresholdedRelu", "Selu"});
  return Apply(node.builder(), {kKinds[choice], alpha, beta}, x);
}

// What the standard operator `name` makes of the attributes of `node` and its first `count` inputs.
Wire ImportAs(std::string_view name, const SourceNode& node, size_t count) {
  Wires inputs = node.inputs();
  inputs.resize(std::min(count, inputs.size()));
  for (const Wire input : inputs) {
    Require(input == nullptr ||
                (IsFloat(input->fact.type()) && input->fact.type() == inputs[0]->fact.type()),
            "the operands must be floats of one type");
  }
  return FindImportRow(name)->import(node.WithInputs(std::move(inputs)))[0];
}

Wires ImportFusedConv(const SourceNode& node) {
  std::vector<float> parameters = node.FloatList("activation_params");
  parameters.resize(2);
  const Wire sum = Plus(node.builder(), ImportAs("Conv", node, 3), node.input(3));
  return {Activated(node, sum, parameters[0], parameters[1])};
}

Wires ImportFusedGemm(const SourceNode& node) {
  return {Activated(node, ImportAs("Gemm", node, 3), node.Float("activation_alpha", 0),
                    node.Float("activation_beta", node.Float("activation_gamma", 0)))};
}

Wire ProductOperand(const SourceNode& node, size_t index, bool transposed, bool batch_transposed) {
  const Wire x = node.input(index);
  if (!transposed && !batch_transposed) return x;
  if (!x->fact.has_rank())
    Fail(ErrorCode::kUnsupported, "the rank of input {} must be known at load", index);
  const int64_t rank = std::ssize(x->fact.dims());
  if (rank < 2) return x;
  Shape permutation;
  for (int64_t axis = 0; axis < rank; ++axis) permutation.push_back(axis);
  // The first axis is the matrices' rows.
  if (batch_transposed)
    std::rotate(permutation.begin(), permutation.begin() + 1, permutation.end() - 1);
  if (transposed) std::swap(permutation[rank - 2], permutation[rank - 1]);
  return Permute(node.builder(), x, permutation);
}

Wires ImportFusedMatMul(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire product =
      MatrixProduct(builder, ProductOperand(node, 0, node.Flag("transA"), node.Flag("transBatchA")),
                    ProductOperand(node, 1, node.Flag("transB"), node.Flag("transBatchB")));
  return {Apply(builder, BinaryKind::kMul, product,
                ScalarLike(builder, product, node.Float("alpha", 1)))};
}

constexpr ImportRow kRows[] = {
    {"SimplifiedLayerNormalization", ImportSimplifiedLayerNorm, kWidenFloats},
    {"com.microsoft.BiasGelu", ImportBiased<kGelu>, kWidenFloats},
    {"com.microsoft.EmbedLayerNormalization", ImportEmbedLayerNorm, kWidenFloats},
    {"com.microsoft.FastGelu", ImportBiased<kGeluTanh>, kWidenFloats},
    {"com.microsoft.FusedConv", ImportFusedConv, kWidenFloats},
    {"com.microsoft.FusedGemm", ImportFusedGemm, kWidenFloats},
    {"com.microsoft.FusedMatMul", ImportFusedMatMul, kWidenFloats},
    {"com.microsoft.Gelu", ImportBiased<kGelu>, kWidenFloats},
    {"com.microsoft.QuickGelu", ImportQuickGelu, kWidenFloats},
    {"com.microsoft.SimplifiedLayerNormalization", ImportSimplifiedLayerNorm, kWidenFloats},
    {"com.microsoft.SkipLayerNormalization", ImportSkipLayerNorm<true>, kWidenFloats},
    {"com.microsoft.SkipSimplifiedLayerNormalization", ImportSkipLayerNorm<false>, kWidenFloats},
};

}  // namespace

ImportRows MicrosoftImports() { return kRows; }

}  // namespace sanderling
