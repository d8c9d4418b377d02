#include "ops/reduction/normalization.h"

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/reduction/channel_vector.h"
#include "ops/reduction/reduce.h"
#include "ops/vision/pool.h"

namespace sanderling {
namespace {

using enum BinaryKind;

Wire Square(Builder& builder, Wire x) { return Apply(builder, {UnaryKind::kSquare}, x); }
Wire Root(Builder& builder, Wire x) { return Apply(builder, {UnaryKind::kSqrt}, x); }

Wire WithScalar(Builder& builder, BinaryKind kind, Wire x, double scalar) {
  return Apply(builder, kind, x, ScalarLike(builder, x, scalar));
}

Wires ImportLayerNorm(const SourceNode& node) {
  Builder& builder = node.builder();
  const LayerNormOptions options{.axis = node.Int("axis"),
                                 .epsilon = node.Float("epsilon"),
                                 .statistics = node.output_count() > 1};
  // In onnxruntime's version, from before opset 17, the scale has a type of its own, and so has y.
  Wires inputs;
  for (const Wire input : node.inputs()) {
    inputs.push_back(CastTo(builder, input, node.input(0)->fact.type()));
  }
  Wires outputs = builder.AddNode(MakeOp<LayerNorm>(options), inputs);
  outputs[0] = CastTo(builder, outputs[0], node.input(1)->fact.type());
  for (size_t i = 1; i < outputs.size(); ++i) {
    outputs[i] = CastTo(builder, outputs[i], node.Type("stash_type"));
  }
  return outputs;
}

Wires ImportRmsNorm(const SourceNode& node) {
  Builder& builder = node.builder();
  const LayerNormOptions options{
      .axis = node.Int("axis"), .epsilon = node.Float("epsilon"), .centered = false};
  const Wire x = node.input(0);
  const Wire scale = node.input(1);
  const Wire y = builder.Add<LayerNorm>({x, CastTo(builder, scale, x->fact.type())}, options);
  return {CastTo(builder, y, scale->fact.type())};
}

Wires ImportInstanceNorm(const SourceNode& node) {
  return node.Become<GroupNorm>(GroupNormOptions{.epsilon = node.Float("epsilon")});
}

Wires ImportGroupNorm(const SourceNode& node) {
  const int64_t groups = node.Int("num_groups");
  Require(groups > 0, "num_groups is {}, but must be positive", groups);
  return node.Become<GroupNorm>(GroupNormOptions{
      .groups = groups, .epsilon = node.Float("epsilon"), .scale_per_group = node.opset() < 21});
}

// Becomes a Mul and an Add, whose operands fold to constants that a convolution can absorb.
Wires ImportBatchNorm(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire x = node.input(0);
  const auto operand = [&](size_t index) {
    return CastTo(builder, node.input(index), x->fact.type());
  };
  // Otherwise there is a statistic for each element of a sample.
  const bool is_spatial = node.Flag("spatial", true);
  const auto aligned = [&](Wire values) {
    const bool has_layout = !is_spatial && !(values->fact.has_rank() && values->fact.rank() == 1);
    return has_layout ? values : AlongChannels(builder, values, x);
  };
  const auto batch_mean = [&](Wire values) {
    if (is_spatial) {
      values = builder.Add<Reduce>({values}, ReduceKind::kMean, false, DefaultAxes::kSpatial);
    }
    return ReduceAlong(builder, ReduceKind::kMean, values, {0}, false);
  };
  const auto running = [&](size_t index, Wire current) {
    const double momentum = node.Float("momentum");
    const Wire blend = Apply(builder, kAdd, WithScalar(builder, kMul, operand(index), momentum),
                             WithScalar(builder, kMul, current, 1 - momentum));
    return CastTo(builder, blend, node.input(index)->fact.type());
  };
  for (size_t index = 2; index <= 4; ++index) {
    Require(MayEqual(node.input(index)->fact.count(), node.input(1)->fact.count()),
            "the scale, the bias, the mean and the variance differ in size");
  }

  const bool trains = node.opset() >= 14 ? node.Flag("training_mode") : node.output_count() > 1;
  Require(trains || node.output_count() == 1, "only training mode has more than one output");
  const Wire mean = trains ? batch_mean(x) : operand(3);
  const Wire data = trains ? Apply(builder, kSub, x, aligned(mean)) : x;
  const Wire variance = trains ? batch_mean(Square(builder, data)) : operand(4);
  const Wire deviation = Root(builder, WithScalar(builder, kAdd, variance, node.Float("epsilon")));
  const Wire factor = Apply(builder, kDiv, operand(1), deviation);
  const Wire shift =
      trains ? operand(2) : Apply(builder, kSub, operand(2), Apply(builder, kMul, mean, factor));
  const Wire y = Apply(builder, kAdd, Apply(builder, kMul, data, aligned(factor)), aligned(shift));
  if (!trains) return {y};
  Wires outputs = {y, running(3, mean), running(4, variance), mean, variance};
  if (node.opset() >= 14) outputs.resize(3);
  return outputs;
}

Wires ImportLpNormalization(const SourceNode& node) {
  Builder& builder = node.builder();
  const int64_t p = node.Int("p");
  Require(p == 1 || p == 2, "p is {}, but must be 1 or 2", p);
  const Wire x = node.input(0);
  const Wire norm =
      ReduceAlong(builder, p == 1 ? ReduceKind::kL1 : ReduceKind::kL2, x, {node.Int("axis")});
  // A zero vector stays as it is.
  const Wire divisor =
      builder.Add<Where>({WithScalar(builder, kEqual, norm, 0), ScalarLike(builder, x, 1), norm});
  return {Apply(builder, kDiv, x, divisor)};
}

Wires ImportMeanVariance(const SourceNode& node) {
  // Before opset 29 it is fixed in the operator's definition as a function.
  const float epsilon = node.Float("epsilon", 1e-9f);
  Builder& builder = node.builder();
  const Wire axes = builder.Constant(node.Has("axes")               ? node.IntList("axes")
                                     : node.Flag("across_channels") ? Ints{0, 1, 2, 3}
                                                                    : Ints{0, 2, 3});
  const auto mean = [&](Wire x) { return builder.Add<Reduce>({x, axes}, ReduceKind::kMean, true); };
  const Wire centered = Apply(builder, kSub, node.input(0), mean(node.input(0)));
  if (!node.Flag("normalize_variance", true)) return {centered};
  const Wire deviation = Root(builder, mean(Square(builder, centered)));
  return {Apply(builder, kDiv, centered, WithScalar(builder, kAdd, deviation, epsilon))};
}

Wires ImportLocalResponse(const SourceNode& node) {
  Builder& builder = node.builder();
  const Wire x = node.input(0);
  const int64_t size = node.Int("size");
  const Wire sum = builder.Add<ChannelWindowSum>({Square(builder, x)}, size);
  const Wire scaled =
      WithScalar(builder, kMul, sum, node.Float("alpha") / static_cast<double>(size));
  const Wire base = WithScalar(builder, kAdd, scaled, node.Float("bias"));
  const float beta = node.Float("beta");
  if (beta != 0.75f) return {Apply(builder, kDiv, x, WithScalar(builder, kPow, base, beta))};
  // Nearly every model keeps this default, which two roots reach much faster than a power.
  const Wire root = Root(builder, base);
  return {Apply(builder, kDiv, x, Apply(builder, kMul, root, Root(builder, root)))};
}

constexpr ImportRow kRows[] = {
    {"BatchNormalization", ImportBatchNorm, kWidenFloats},
    {"GroupNormalization", ImportGroupNorm, kWidenFloats},
    {"InstanceNormalization", ImportInstanceNorm, kWidenFloats},
    {"LRN", ImportLocalResponse, kWidenFloats},
    {"LayerNormalization", ImportLayerNorm, kWidenFloats},
    {"LpNormalization", ImportLpNormalization, kWidenFloats},
    {"MeanVarianceNormalization", ImportMeanVariance, kWidenFloats},
    {"RMSNormalization", ImportRmsNorm, kWidenFloats},
};

}  // namespace

ImportRows NormalizationImports() { return kRows; }

}  // namespace sanderling
