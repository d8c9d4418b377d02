#include <optional>

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/likelihood_loss.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/selection.h"
#include "ops/reduction/softmax.h"

namespace sanderling {
namespace {

// The type in which integers are reduced, where theirs would overflow or has no root or logarithm.
ElementType WorkingType(ReduceKind kind, ElementType type) {
  if (!IsInteger(type)) return type;
  if (TakesFloatsOnly(kind)) return ElementType::kFloat64;
  return kind == ReduceKind::kMean && ByteWidth(type) < 8 ? ElementType::kInt64 : type;
}

Wires ImportReduction(const SourceNode& node, ReduceKind kind) {
  Builder& builder = node.builder();
  const ElementType type = node.input(0)->fact.type();
  Wires inputs = {CastTo(builder, node.input(0), WorkingType(kind, type))};
  if (const Wire axes = node.InputOrAttribute(1, "axes")) inputs.push_back(axes);
  const DefaultAxes default_axes =
      node.Flag("noop_with_empty_axes") ? DefaultAxes::kNone : DefaultAxes::kAll;
  const Wire y = builder.Add<Reduce>(inputs, kind, node.Flag("keepdims", true), default_axes);
  return {CastTo(builder, y, type)};
}

template <ReduceKind kKind>
Wires ImportReduce(const SourceNode& node) {
  return ImportReduction(node, kKind);
}

Wires ImportArgExtreme(const SourceNode& node) {
  const Extreme extreme{node.op_type() == "ArgMax", node.Flag("select_last_index")};
  return node.Become<ArgExtreme>(extreme, node.Int("axis"), node.Flag("keepdims"));
}

Wires ImportTopK(const SourceNode& node) {
  return node.builder().AddNode(MakeOp<TopK>(node.Int("axis"), node.Flag("largest", true)),
                                {node.input(0), node.InputOrAttribute(1, "k")});
}

Wires ImportCumulative(const SourceNode& node) {
  return node.Become<Cumulative>(
      Accumulation{node.op_type() == "CumProd", node.Flag("exclusive"), node.Flag("reverse")});
}

Wires ImportLogCumSumExp(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire x = ImplicitCastTo(builder, node.input(0), ElementType::kFloat64);
  const Wire y = builder.Add<Cumulative>({x, builder.Constant(Ints{node.Int("axis")})},
                                         Accumulation{.logarithmic = true});
  return {CastTo(builder, y, node.input(0)->fact.type())};
}

Wires ImportSoftmaxKind(const SourceNode& node, SoftmaxKind kind) {
  const int64_t axis = node.Int("axis");
  const Fact& x = node.input(0)->fact;
  const bool is_last = axis == -1 || (x.has_rank() && axis == std::ssize(x.dims()) - 1);
  return node.Become<Softmax>(kind, axis, node.opset() < 13 && !is_last);
}

template <SoftmaxKind kKind>
Wires ImportSoftmax(const SourceNode& node) {
  return ImportSoftmaxKind(node, kKind);
}

Wire AddLoss(const SourceNode& node, Wire log_probabilities) {
  const auto reduction = node.Meaning<LossReduction>("reduction", {{"mean", LossReduction::kMean},
                                                                   {"sum", LossReduction::kSum},
                                                                   {"none", LossReduction::kNone}});
  const std::optional<int64_t> ignored =
      node.Has("ignore_index") ? std::optional(node.Int("ignore_index")) : std::nullopt;
  Wires inputs = node.inputs();
  inputs[0] = log_probabilities;
  return node.builder().Add<LikelihoodLoss>(inputs, reduction, ignored);
}

Wires ImportLikelihoodLoss(const SourceNode& node) { return {AddLoss(node, node.input(0))}; }

Wires ImportCrossEntropy(const SourceNode& node) {
  const Wire logs = node.builder().Add<Softmax>({node.input(0)}, SoftmaxKind::kLogSoftmax, 1);
  return {AddLoss(node, logs), logs};
}

constexpr ImportRow kRows[] = {
    {"ArgMax", ImportArgExtreme, kWidenAll},
    {"ArgMin", ImportArgExtreme, kWidenAll},
    {"CumProd", ImportCumulative, kWidenFloats},
    {"CumSum", ImportCumulative, kWidenFloats},
    {"Hardmax", ImportSoftmax<SoftmaxKind::kHardmax>, kWidenFloats},
    {"LogCumSumExp", ImportLogCumSumExp},
    {"LogSoftmax", ImportSoftmax<SoftmaxKind::kLogSoftmax>, kWidenFloats},
    {"NegativeLogLikelihoodLoss", ImportLikelihoodLoss, kWidenFloats},
    {"ReduceL1", ImportReduce<ReduceKind::kL1>, kWidenFloats},
    {"ReduceL2", ImportReduce<ReduceKind::kL2>, kWidenFloats},
    {"ReduceLogSum", ImportReduce<ReduceKind::kLogSum>, kWidenFloats},
    {"ReduceLogSumExp", ImportReduce<ReduceKind::kLogSumExp>, kWidenFloats},
    {"ReduceMax", ImportReduce<ReduceKind::kMax>, kWidenFloats},
    {"ReduceMean", ImportReduce<ReduceKind::kMean>, kWidenFloats},
    {"ReduceMin", ImportReduce<ReduceKind::kMin>, kWidenFloats},
    {"ReduceProd", ImportReduce<ReduceKind::kProduct>, kWidenFloats},
    {"ReduceSum", ImportReduce<ReduceKind::kSum>, kWidenFloats},
    {"ReduceSumSquare", ImportReduce<ReduceKind::kSumSquare>, kWidenFloats},
    {"Softmax", ImportSoftmax<SoftmaxKind::kSoftmax>, kWidenFloats},
    {"SoftmaxCrossEntropyLoss", ImportCrossEntropy, kWidenFloats},
    {"TopK", ImportTopK, kWidenAll},
};

}  // namespace

ImportRows ReductionsImports() { return kRows; }

}  // namespace sanderling
