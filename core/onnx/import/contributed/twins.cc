// Operators of onnxruntime that are a standard one, or nearly: most came before ONNX had its own.
#include "onnx/import/table.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/movement/pad.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/matmul.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum ElementType;

Wires Unchanged(const SourceNode& node) { return node.inputs(); }

Wires AsNamesake(const SourceNode& node) { return FindImportRow(node.op_type())->import(node); }

Wire AsVector(const SourceNode& node, size_t input) {
  return Reshaped(node.builder(), CastTo(node.builder(), node.input(input), kInt64), Ints{-1});
}

Wires ImportExpandDims(const SourceNode& node) {
  ScalarOf(node.input(1)->fact, "the axis");
  return {node.builder().Add<Unsqueeze>({node.input(0), AsVector(node, 1)})};
}

Wires ImportGatherNd(const SourceNode& node) {
  Builder& builder = node.builder();
  return AsNamesake(node.WithInputs({node.input(0), CastTo(builder, node.input(1), kInt64)}));
}

Wires ImportPad(const SourceNode& node) {
  const auto mode = node.Meaning<PadMode>(
      "mode",
      {{"constant", PadMode::kConstant}, {"reflect", PadMode::kReflect}, {"edge", PadMode::kEdge}});
  return {node.builder().Add<Pad>({node.input(0), AsVector(node, 1), node.input(2)}, mode)};
}

Wires ImportRange(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire step = node.input(2) ? node.input(2) : ScalarLike(builder, node.input(0), 1);
  return {builder.Add<Range>({node.input(0), node.input(1), step})};
}

// It has no `sorted`, and does not give the first place of each element.
Wires ImportUnique(const SourceNode& node) {
  Ranked(node.input(0)->fact, 1, "the input");
  const Wires outputs = AsNamesake(node);
  return {outputs[0], outputs[2], outputs[3]};
}

// The sums wrap around, so the bits are the same whether or not they are signed.
Wires ImportMatMulInteger16(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire a = node.input(0);
  const Wire b = node.input(1);
  const Wire y = MatrixProduct(builder, CastTo(builder, a, kInt32), CastTo(builder, b, kInt32));
  const bool is_signed = a->fact.type() == kInt16 || b->fact.type() == kInt16;
  return {CastTo(builder, y, is_signed ? kInt32 : kUint32)};
}

// The padding of a transposed convolution is what is cut from its result.
Wires ImportConvTransposeWithDynamicPads(const SourceNode& node) {
  Builder& builder = node.builder();
  const SourceNode plain = node.WithInputs({node.input(0), node.input(1), node.input(3)});
  const Wire y = FindImportRow("ConvTranspose")->import(plain)[0];
  if (node.input(2) == nullptr || node.String("auto_pad").starts_with("SAME")) return {y};
  const Wire spatial = Reshaped(builder, node.input(2), Ints{2, -1});
  const Wire all = builder.Add<Pad>({spatial, builder.Constant(Ints{0, 2, 0, 0})});
  return {
      builder.Add<Pad>({y, Apply(builder, {UnaryKind::kNeg}, Reshaped(builder, all, Ints{-1}))})};
}

// PyTorch's `unfold`: the windows along an axis, with their elements along a new last one.
Wires ImportUnfoldTensor(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire x = node.input(0);
  const int64_t axis = node.Int("dim");
  const int64_t size = node.Int("size");
  const int64_t step = node.Int("step");
  Require(size > 0 && step > 0, "size and step are {} and {}, but must be positive", size, step);
  if (axis != -1 && !x->fact.has_rank()) {
    Fail(ErrorCode::kUnsupported, "the rank must be known at load, unless dim is -1");
  }
  const auto constant = [&](int64_t value) { return builder.Constant(Ints{value}); };
  // The first window is always taken, so that one that does not fit is an error.
  const Wire room =
      Apply(builder, BinaryKind::kSub, SizeOfAxis(builder, x, axis), constant(size - 1));
  const Wire starts = builder.Add<Range>(
      {constant(0), Apply(builder, BinaryKind::kMax, room, constant(1)), constant(step)});
  const Wire places = Apply(builder, BinaryKind::kAdd, Unsqueezed(builder, starts, {1}),
                            CountUpTo(builder, constant(size)));
  const Wire windows = builder.Add<Gather>({x, places}, axis);
  if (axis == -1) return {windows};
  const auto rank = static_cast<int64_t>(x->fact.rank());
  const int64_t within = (axis + rank) % rank + 1;
  Shape permutation;
  for (int64_t i = 0; i < rank; ++i) permutation.push_back(i < within ? i : i + 1);
  permutation.push_back(within);
  return {Permute(builder, windows, permutation)};
}

constexpr ImportRow kRows[] = {
    // Models that were saved optimised for a GPU hold these two.
    {"MemcpyFromHost", Unchanged},
    {"MemcpyToHost", Unchanged},
    {"com.microsoft.ConvTransposeWithDynamicPads", ImportConvTransposeWithDynamicPads,
     kWidenFloats},
    {"com.microsoft.ExpandDims", ImportExpandDims},
    {"com.microsoft.GatherND", ImportGatherNd},
    {"com.microsoft.GridSample", AsNamesake},
    {"com.microsoft.MatMulInteger16", ImportMatMulInteger16},
    {"com.microsoft.Pad", ImportPad},
    {"com.microsoft.Range", ImportRange, kWidenAll},
    {"com.microsoft.SampleOp", Unchanged},
    {"com.microsoft.TransposeMatMul",
     [](const SourceNode& node) {
       return FindImportRow("com.microsoft.FusedMatMul")->import(node);
     },
     kWidenFloats},
    {"com.microsoft.Trilu", AsNamesake},
    {"com.microsoft.UnfoldTensor", ImportUnfoldTensor},
    {"com.microsoft.Unique", ImportUnique},
};

}  // namespace

ImportRows TwinsImports() { return kRows; }

}  // namespace sanderling
