// What a convolution or a matrix product can take into its weights and its bias.
#include <algorithm>
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/movement/expand.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/products/matmul.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum BinaryKind;
using enum Exactness;

constexpr Capture product{0};
constexpr Capture c{1};
constexpr Capture a{2};
constexpr Capture b{3};
constexpr Capture transposed{4};

// Whether `wire` is a product whose last axis is its output channels, with nothing but a constant
// bias added so far.
bool IsOpenProduct(Wire wire) {
  const Node& node = *wire->producer;
  const Fact& weights = node.input(1)->fact;
  return HoldsFloat32(wire) && !static_cast<const FusingOp&>(*node.op).has_fused() &&
         weights.has_rank() && weights.rank() >= 2 && wire->fact.has_rank() &&
         wire->fact.dim(-1).is_integer() && (node.input(2) == nullptr || IsConstant(node.input(2)));
}

// The constant as a vector with an element for each channel, or null if it varies in another way.
Wire PerChannel(Match& m) {
  const Fact& fact = m[c]->fact;
  const Fact& result = m[product]->fact;
  if (!BroadcastsInto(fact, result) || (fact.rank() > 0 && fact.count() != fact.dim(-1)))
    return nullptr;
  return m.Add<Expand>({Reshaped(m, m[c], Ints{-1}), m.Constant(Ints{result.dim(-1).value()})});
}

Wire AddToBias(Match& m) {
  const Wire added = PerChannel(m);
  if (added == nullptr) return Decline();
  const Node& node = *m[product]->producer;
  const Wire bias = node.input(2) != nullptr ? Apply(m, kAdd, node.input(2), added) : added;
  m.set_origin(node.origin);
  return m.Add(node.op, {node.input(0), node.input(1), bias});
}

Wire ScaleWeights(Match& m) {
  const Node& node = *m[product]->producer;
  const std::optional<size_t> axis = m.op<FusingOp>(product).OutputChannelAxis(node.input(1)->fact);
  // Beyond this a weight or a partial sum could overflow where the result does not.
  const auto is_moderate = [](float factor) { return std::abs(factor) < 1e8f; };
  if (!axis || !IsConstant(node.input(1)) ||
      !std::ranges::all_of(m[c]->fact.constant()->span<float>(), is_moderate)) {
    return Decline();
  }
  const Wire factors = PerChannel(m);
  if (factors == nullptr) return Decline();
  Ints sizes(node.input(1)->fact.rank(), 1);
  sizes[*axis] = -1;
  const Wire weights = Apply(m, kMul, node.input(1), Reshaped(m, factors, sizes));
  const Wire bias = node.input(2) != nullptr ? Apply(m, kMul, node.input(2), factors) : nullptr;
  m.set_origin(node.origin);
  return m.Add(node.op, {node.input(0), weights, bias});
}

Wire ReadTransposed(Match& m) {
  const auto& matmul = m.op<MatMul>();
  Shape permutation = m.op<Transpose>(transposed).permutation();
  if (permutation.size() < 2 || matmul.has_fused()) return Decline();
  std::swap(permutation[permutation.size() - 2], permutation.back());
  if (!std::ranges::is_sorted(permutation)) return Decline();
  return m.Add<MatMul>({m[a], m[b], m.node().input(2)}, !matmul.transposed_b());
}

}  // namespace

Rules ProductRules() {
  const Pattern open = MadeBy(&Op::is_affine, {}).If(IsOpenProduct).As(product);
  return {
      {"constant-into-bias", kRounding, open + Const(c), AddToBias},
      {"scale-into-weights", kRounding, open * Const(c), ScaleWeights},
      {"transpose-into-product", kRounding, MadeBy<MatMul>(a, MadeBy<Transpose>(b).As(transposed)),
       ReadTransposed},
  };
}

}  // namespace sanderling
