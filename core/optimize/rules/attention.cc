// Attention, as exporters spell it: two products around a softmax, among Transposes and scalings.
#include "ops/attention/attention.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/products/matmul.h"
#include "ops/reduction/softmax.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum BinaryKind;
using enum Exactness;

constexpr Capture product{0};
constexpr Capture scores{1};
constexpr Capture weights{2};
constexpr Capture value{3};
constexpr Capture is_nan{4};

// A fill at or below this swallows any score that is added to it, so selecting it is adding it.
constexpr double kMaskingFill = -1e30;

// A scaling and two masks is the most that exporters write.
constexpr int kMaxScoreSteps = 4;

// What lies between the first product and the softmax.
struct Scores {
  const Node* product;
  float scale = 1;
  Wires masks;
};

bool IsBinary(Wire wire, BinaryKind kind) {
  const auto* binary = wire->MadeBy<Binary>();
  return binary != nullptr && binary->kind() == kind;
}

bool IsPlainProduct(const Node& node) {
  const auto* matmul = node.As<MatMul>();
  return matmul != nullptr && !matmul->has_fused() && node.input(2) == nullptr;
}

// The number by which `wire` multiplies its first operand, if that is all it does.
std::optional<double> ScalingOf(Wire wire) {
  if (!IsBinary(wire, kMul) || !SameShape(wire->producer->input(0)->fact, wire->fact)) return {};
  const std::optional<double> factor = SplatValue(wire->producer->input(1));
  return factor && std::isnormal(static_cast<float>(*factor)) ? factor : std::nullopt;
}

std::optional<Scores> TraceScores(Patch& patch, Wire wire, int steps = kMaxScoreSteps) {
  if (wire->producer == nullptr || !HasOneUse(wire)) return {};
  const Node& node = *wire->producer;
  if (IsPlainProduct(node)) return Scores{&node};
  if (steps == 0) return {};
  if (const std::optional<double> factor = ScalingOf(wire)) {
    std::optional<Scores> found = TraceScores(patch, node.input(0), steps - 1);
    if (!found || !found->masks.empty()) return {};
    found->scale *= static_cast<float>(*factor);
    return found;
  }
  const bool selects = node.As<Where>() != nullptr;
  if (!selects && !IsBinary(wire, kAdd)) return {};
  for (size_t side = 0; side < 2; ++side) {
    Wires inputs = node.inputs;
    Wire& rest = inputs[inputs.size() - 1 - side];
    Wire mask = inputs[inputs.size() - 2 + side];
    if (selects && SplatValue(mask).value_or(0) > kMaskingFill) continue;
    std::optional<Scores> found = TraceScores(patch, rest, steps - 1);
    if (!found) continue;
    rest = ScalarLike(patch, rest, 0);
    found->masks.push_back(selects ? patch.Add(node.op, inputs) : mask);
    return found;
  }
  return {};
}

Wire FuseAttention(Match& m) {
  const Fact& result = m.root()->fact;
  const auto& softmax = m.op<Softmax>(weights);
  const size_t rank = result.has_rank() ? result.rank() : 0;
  if ((rank != 3 && rank != 4) || !HoldsFloat32(m.root()) || !IsPlainProduct(m.node()) ||
      m.op<MatMul>().transposed_b() || softmax.kind() != SoftmaxKind::kSoftmax ||
      ResolveAxis(softmax.axis(), rank) != rank - 1) {
    return Decline();
  }
  const std::optional<Scores> found = TraceScores(m, m[scores]);
  if (!found) return Decline();

  Wires inputs{found->product->input(0), found->product->input(1), m[value]};
  for (Wire& input : inputs) {
    if (!input->fact.has_rank() || input->fact.rank() != rank) return Decline();
    if (rank == 3) input = Unsqueezed(m, input, {0});
  }
  for (const Wire mask : found->masks) {
    if (inputs.size() == 3) {
      inputs.push_back(mask);
    } else {
      inputs[3] = Apply(m, kAdd, inputs[3], mask);
    }
  }
  AttentionOptions options{.scale = found->scale, .nan_as_zero = m[is_nan] != nullptr};
  if (!found->product->As<MatMul>()->transposed_b()) options.inputs[1] = {0, 1, 3, 2};
  const Wire attention = m.Add<Attention>(inputs, options);
  return rank == 3 ? Squeezed(m, attention, {0}) : attention;
}

// The tensor whose heads `wire` repeats, as [b, h, 1, p, f] expanded to [b, h, n, p, f] and merged.
Wire UnrepeatedHeads(Patch& patch, Wire wire) {
  if (wire->MadeBy<Reshape>() == nullptr || !wire->fact.has_rank()) return nullptr;
  const Wire expanded = wire->producer->input(0);
  if (expanded->MadeBy<Expand>() == nullptr || !expanded->fact.has_rank()) return nullptr;
  const Wire source = expanded->producer->input(0);
  if (!source->fact.has_rank() || source->fact.rank() != 5 || expanded->fact.rank() != 5)
    return nullptr;
  const Dims& from = source->fact.dims();
  const Dim copies = expanded->fact.dim(2);
  const bool repeats = from[2] == 1 && from[1].is_integer() && copies.is_integer() &&
                       expanded->fact.dims() == Dims{from[0], from[1], copies, from[3], from[4]} &&
                       wire->fact.dims() == Dims{from[0], from[1] * copies, from[3], from[4]};
  return repeats ? Squeezed(patch, source, {2}) : nullptr;
}

// The kernel reads its operands by strides, and scales the scores anyway.
Wire AbsorbOperand(Match& m) {
  AttentionOptions options = m.op<Attention>().options();
  Wires inputs = m.node().inputs;
  for (size_t i = 0; i < options.inputs.size(); ++i) {
    const Wire input = inputs[i];
    AxisOrder order = options.inputs[i];
    if (const auto* transpose = input->MadeBy<Transpose>()) {
      if (transpose->permutation().size() != order.size()) continue;
      for (uint8_t& axis : order) axis = transpose->permutation()[axis];
      if (order[3] != 3 && (i != 1 || order[2] != 3)) continue;
      options.inputs[i] = order;
      inputs[i] = input->producer->input(0);
    } else if (i < 2 && ScalingOf(input)) {
      options.scale *= static_cast<float>(*ScalingOf(input));
      inputs[i] = input->producer->input(0);
    } else if (const Wire heads = i > 0 && order[1] == 1 ? UnrepeatedHeads(m, input) : nullptr) {
      inputs[i] = heads;
    }
  }
  if (inputs == m.node().inputs || !std::isnormal(options.scale)) return Decline();
  return m.Add<Attention>(inputs, options);
}

Wire AbsorbTranspose(Match& m) {
  const Shape& permutation = m.op<Transpose>().permutation();
  if (permutation.size() != 4 || permutation[3] != 3) return Decline();
  AttentionOptions options = m.op<Attention>(product).options();
  for (uint8_t& axis : options.output) axis = Inverse(permutation)[axis];
  return m.Add<Attention>(m[product]->producer->inputs, options);
}

}  // namespace

Rules AttentionRules() {
  const Pattern softmax = MadeBy<Softmax>(scores).As(weights);
  const Pattern guarded =
      MadeBy<Where>(Apply(UnaryKind::kIsNan, softmax).As(is_nan), Splat(0), weights);
  return {
      {"attention", kRounding, MadeBy<MatMul>(OneOf({softmax, guarded}), value), FuseAttention},
      {"operand-into-attention", kRounding, MadeBy<Attention>(), AbsorbOperand},
      {"transpose-into-attention", kExact, MadeBy<Transpose>(MadeBy<Attention>().As(product)),
       AbsorbTranspose},
  };
}

}  // namespace sanderling
