// The fused operators of diffusion models that onnxruntime's tools have optimised.
#include "onnx/import/row.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/views.h"
#include "ops/products/matmul.h"
#include "ops/reduction/channel_vector.h"
#include "ops/reduction/normalization.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum BinaryKind;

Wire NormalizedGroups(const SourceNode& node, Wire x) {
  const int64_t groups = node.Int("groups");
  const int64_t activation = node.Int("activation");
  Require(groups > 0, "groups is {}, but must be positive", groups);
  Require(activation == 0 || activation == 1, "activation is {}, but must be 0 or 1", activation);
  const Wire y = node.builder().Add<GroupNorm>(
      {x, node.input(1), node.input(2)},
      GroupNormOptions{groups, node.Float("epsilon"), node.Flag("channels_last")});
  return activation == 1 ? Apply(node.builder(), {UnaryKind::kSwish, 1}, y) : y;
}

// The skip is an image, or has one pixel for each image, perhaps as [n, c].
Wire PlusSkip(Builder& builder, Wire x, Wire skip, bool channels_last) {
  if (skip->fact.has_rank() && skip->fact.rank() == 4) return Apply(builder, kAdd, x, skip);
  const Wire images = SizeOfAxis(builder, x, 0);
  const Wire channels = SizeOfAxis(builder, x, channels_last ? -1 : 1);
  const Wire pixels = builder.Constant(Ints{-1});
  const Wire sizes = Concatenated(
      builder, channels_last ? Wires{images, pixels, channels} : Wires{images, channels, pixels});
  const Wire sum =
      Apply(builder, kAdd, Reshaped(builder, x, sizes), Reshaped(builder, skip, sizes));
  return Reshaped(builder, sum, SizesOf(builder, x));
}

Wires ImportSkipGroupNorm(const SourceNode& node) {
  Builder& builder = node.builder();
  const bool channels_last = node.Flag("channels_last");
  Wire sum = node.input(0);
  // The bias comes first, so that it can go into the convolution that makes the input.
  if (const Wire bias = node.input(4)) {
    sum = Apply(builder, kAdd, sum, channels_last ? bias : AlongChannels(builder, bias, sum));
  }
  sum = PlusSkip(builder, sum, node.input(3), channels_last);
  return {NormalizedGroups(node, sum), sum};
}

Wire Biased(const SourceNode& node) {
  return Apply(node.builder(), kAdd, node.input(0), node.input(1));
}

Wires ImportBiasAdd(const SourceNode& node) {
  return {Apply(node.builder(), kAdd, Biased(node), node.input(2))};
}

Wires ImportBiasSplitGelu(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wires halves = SplitEvenly(builder, Biased(node), -1, 2);
  return {Apply(builder, kMul, halves[0], Apply(builder, {UnaryKind::kGelu}, halves[1]))};
}

Wires ImportGemmFastGelu(const SourceNode& node) {
  Builder& builder = node.builder();
  Wire y = MatrixProduct(builder, node.input(0), node.input(1));
  if (node.input(2) != nullptr) y = Apply(builder, kAdd, y, node.input(2));
  return {Apply(builder, {UnaryKind::kGeluTanh}, y)};
}

constexpr ImportRow kRows[] = {
    {"com.microsoft.BiasAdd", ImportBiasAdd, kWidenFloats},
    {"com.microsoft.BiasSplitGelu", ImportBiasSplitGelu, kWidenFloats},
    {"com.microsoft.GemmFastGelu", ImportGemmFastGelu, kWidenFloats},
    {"com.microsoft.GroupNorm",
     [](const SourceNode& node) { return Wires{NormalizedGroups(node, node.input(0))}; },
     kWidenFloats},
    {"com.microsoft.SkipGroupNorm", ImportSkipGroupNorm, kWidenFloats},
};

}  // namespace

ImportRows DiffusionImports() { return kRows; }

}  // namespace sanderling
