// Layer and RMS normalisation, which grow from the division outward: the centring before it, and
// the scale and the bias after it. Also the softmax and its logarithm.
#include "ops/reduction/normalization.h"

#include "ops/elementwise/elementwise.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/softmax.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum Exactness;
using enum UnaryKind;

constexpr Capture x{0};
constexpr Capture mean{1};
constexpr Capture epsilon{2};
constexpr Capture norm{3};
constexpr Capture operand{4};
constexpr Capture variance{5};
constexpr Capture factor{6};
constexpr Capture bias{7};
constexpr Capture largest{8};
constexpr Capture shifted{9};
constexpr Capture terms{10};
constexpr Capture sum{11};

// The first reduced axis, counted from the back, if `wire` is a mean over the last axes.
std::optional<int64_t> TrailingMeanAxis(Wire wire) {
  const Reduce& reduce = *wire->MadeBy<Reduce>();
  const std::optional<Ints> axes = reduce.Axes(Inputs(wire->producer->InputFacts()));
  if (reduce.kind() != ReduceKind::kMean || !reduce.keep_dims() || !wire->fact.has_rank() ||
      !axes || axes->empty() || axes->front() + axes->size() != wire->fact.rank()) {
    return std::nullopt;
  }
  return -std::ssize(*axes);
}

bool IsTrailingMean(Wire wire) { return TrailingMeanAxis(wire).has_value(); }

LayerNormOptions OptionsOf(const Match& m, bool centered) {
  return {*TrailingMeanAxis(m[variance]), static_cast<float>(*SplatValue(m[epsilon])), centered};
}

Wire RmsNorm(Match& m) { return m.Add<LayerNorm>({m[x]}, OptionsOf(m, false)); }

Wire Center(Match& m) {
  LayerNormOptions options = m.op<LayerNorm>().options();
  const size_t rank = m[x]->fact.rank();
  if (options.centered || options.statistics ||
      ResolveAxis(options.axis, rank) != ResolveAxis(*TrailingMeanAxis(m[mean]), rank)) {
    return Decline();
  }
  options.centered = true;
  Wires inputs = m.node().inputs;
  inputs[0] = m[x];
  return m.Add<LayerNorm>(inputs, options);
}

// Makes the operand input `kInput` of the norm, if that and any later one are still free.
template <size_t kInput>
Wire Absorb(Match& m) {
  const Node& node = *m[norm]->producer;
  if (node.input(kInput) != nullptr || node.input(2) != nullptr ||
      m.op<LayerNorm>(norm).options().statistics ||
      !BroadcastsInto(m[operand]->fact, m[norm]->fact)) {
    return Decline();
  }
  Wires inputs = node.inputs;
  inputs.resize(kInput + 1);
  inputs[kInput] = m[operand];
  return m.Add(node.op, inputs);
}

Wire KerasLayerNorm(Match& m) {
  if (TrailingMeanAxis(m[mean]) != TrailingMeanAxis(m[variance]) ||
      !BroadcastsInto(m[operand]->fact, m[x]->fact) || !BroadcastsInto(m[bias]->fact, m[x]->fact)) {
    return Decline();
  }
  return m.Add<LayerNorm>({m[x], m[operand], m[bias]}, OptionsOf(m, true));
}

// The one axis of `wire`, if it is a reduction of `kind` that keeps that axis.
std::optional<int64_t> OnlyAxis(Wire wire, ReduceKind kind) {
  const Reduce& reduce = *wire->MadeBy<Reduce>();
  const std::optional<Ints> axes = reduce.Axes(Inputs(wire->producer->InputFacts()));
  if (reduce.kind() != kind || !reduce.keep_dims() || !axes || axes->size() != 1) {
    return std::nullopt;
  }
  return axes->front();
}

template <SoftmaxKind kKind>
Wire OneSoftmax(Match& m) {
  const std::optional<int64_t> axis = OnlyAxis(m[sum], ReduceKind::kSum);
  if (!axis || axis != OnlyAxis(m[largest], ReduceKind::kMax)) return Decline();
  return m.Add<Softmax>({m[x]}, kKind, *axis);
}

}  // namespace

Rules NormalizationRules() {
  const Pattern real = Pattern(x).If(HoldsFloat32);
  const Pattern average = MadeBy<Reduce>(real).If(IsTrailingMean).As(mean);
  const auto spread = [](Pattern of) {
    return MadeBy<Reduce>(Apply(kSquare, of)).If(IsTrailingMean).As(variance) + Splat(epsilon);
  };
  const Pattern layer_norm = MadeBy<LayerNorm>().As(norm);
  const Pattern keras_factor = (Apply(kRsqrt, spread(x - average)) * Const(operand)).As(factor);
  const Pattern below_largest = (x - MadeBy<Reduce>(x).As(largest)).As(shifted);
  return {
      {"softmax", kRounding, Apply(kExp, below_largest).As(terms) / MadeBy<Reduce>(terms).As(sum),
       OneSoftmax<SoftmaxKind::kSoftmax>},
      {"softmax", kRounding,
       below_largest - Apply(kLog, MadeBy<Reduce>(Apply(kExp, shifted)).As(sum)),
       OneSoftmax<SoftmaxKind::kLogSoftmax>},
      {"rms-norm", kRounding,
       OneOf({real / Apply(kSqrt, spread(x)), real * Apply(kRsqrt, spread(x))}), RmsNorm},
      {"layer-norm", kRounding, MadeBy<LayerNorm>(x - average), Center},
      {"layer-norm", kRounding, x * keras_factor + (Const(bias) - Pattern(mean) * factor),
       KerasLayerNorm},
      {"scale-into-norm", kRounding, layer_norm * Const(operand), Absorb<1>},
      {"bias-into-norm", kRounding, layer_norm + Const(operand), Absorb<2>},
  };
}

}  // namespace sanderling
