#include <algorithm>

#include "onnx/import/convolution/window_attributes.h"
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/transpose.h"
#include "ops/reduction/reduce.h"
#include "ops/vision/indexed_pool.h"
#include "ops/vision/pool.h"

namespace sanderling {
namespace {

Wire AddPool(const SourceNode& node, PoolKind kind, Wire x) {
  Builder& builder = node.builder();
  const Window window = ReadWindow(node);
  const size_t rank = window.kernel.size() + 2;
  Require(!x->fact.has_rank() || x->fact.rank() == rank,
          "kernel_shape is {}, so the input must have {} axes", window.kernel, rank);
  return InChannelsLast(builder, x, rank,
                        [&](Wire image) { return builder.Add<Pool>({image}, kind, window); });
}

Wire AddGlobalPool(const SourceNode& node, ReduceKind kind, Wire x) {
  return node.builder().Add<Reduce>({x}, kind, true, DefaultAxes::kSpatial);
}

Wires ImportMaxPool(const SourceNode& node) {
  const Wire x = node.input(0);
  if (!node.wants(1)) return {AddPool(node, PoolKind::kMax, x)};
  Builder& builder = node.builder();
  const ElementType type = x->fact.type();
  const Wires outputs =
      builder.AddNode(MakeOp<IndexedMaxPool>(ReadWindow(node), node.Flag("storage_order")),
                      {IsFloat(type) ? x : CastTo(builder, x, ElementType::kFloat32)});
  return {CastTo(builder, outputs[0], type), outputs[1]};
}

Wires ImportAveragePool(const SourceNode& node) {
  // Without pads it matters only where a window overhangs its input, which onnxruntime takes for
  // padding until opset 19.
  const Window window = ReadWindow(node);
  const bool has_padding = node.opset() < 19 || window.auto_pad != AutoPad::kExplicit ||
                           std::ranges::any_of(window.pads, [](int64_t pad) { return pad != 0; });
  const bool counts_padding = has_padding && node.Flag("count_include_pad");
  return {AddPool(node, counts_padding ? PoolKind::kAverageWithPadding : PoolKind::kAverage,
                  node.input(0))};
}

Wires ImportLpPool(const SourceNode& node) {
  Builder& builder = node.builder();
  const double p = node.opset() < 2 ? node.Float("p") : static_cast<double>(node.Int("p"));
  Require(p > 0, "p is {}, but must be positive", p);
  const auto power = [&](Wire x, double exponent) {
    if (exponent == 1) return x;
    if (p == 2) return Apply(builder, {exponent == 2 ? UnaryKind::kSquare : UnaryKind::kSqrt}, x);
    return Apply(builder, BinaryKind::kPow, x, ScalarLike(builder, x, exponent));
  };
  const Wire x = node.input(0);
  const Wire terms = power(p == 2 ? x : Apply(builder, {UnaryKind::kAbs}, x), p);
  const Wire sums = node.op_type() == "LpPool" ? AddPool(node, PoolKind::kSum, terms)
                                               : AddGlobalPool(node, ReduceKind::kSum, terms);
  return {power(sums, 1 / p)};
}

Wires ImportGlobalPool(const SourceNode& node) {
  const bool is_max = node.op_type() == "GlobalMaxPool";
  return {AddGlobalPool(node, is_max ? ReduceKind::kMax : ReduceKind::kMean, node.input(0))};
}

Wires ImportMaxUnpool(const SourceNode& node) { return node.Become<MaxUnpool>(ReadWindow(node)); }

constexpr ImportRow kRows[] = {
    {"AveragePool", ImportAveragePool, kWidenFloats},
    {"GlobalAveragePool", ImportGlobalPool, kWidenFloats},
    {"GlobalLpPool", ImportLpPool, kWidenFloats},
    {"GlobalMaxPool", ImportGlobalPool, kWidenFloats},
    {"LpPool", ImportLpPool, kWidenFloats},
    {"MaxPool", ImportMaxPool, kWidenFloats},
    {"MaxUnpool", ImportMaxUnpool},
};

}  // namespace

ImportRows PoolingImports() { return kRows; }

}  // namespace sanderling
