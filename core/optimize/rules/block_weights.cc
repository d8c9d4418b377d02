#include "optimize/rules/block_weights.h"

#include "base/checked.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/quantize.h"
#include "ops/movement/expand.h"
#include "ops/movement/pad.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/products/block_matmul.h"
#include "ops/products/matmul.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum BinaryKind;
using enum ElementType;

constexpr Capture a{0};
constexpr Capture weights{1};
constexpr Capture scales{2};
constexpr Capture dequantized{3};

// For weights with a scale for each column: the scales and zero points, repeated for each block,
// then add a sixteenth to bytes.
constexpr int64_t kBlockOfColumn = 128;

// Signed weights move up by half their range, and so do their zero points.
Wire Unsigned(Builder& builder, Wire x) {
  const ElementType type = x->fact.type();
  x = CastTo(builder, x, kUint8);
  if (!IsSignedInteger(type)) return x;
  return Apply(builder, kAdd, x, ScalarLike(builder, x, 1 << (BitWidth(type) - 1)));
}

}  // namespace

Pattern DequantizedProduct() {
  return MadeBy<MatMul>(
      a, MadeBy<DequantizeLinear>(Const(weights), Const(scales)).As(dequantized).Shared());
}

Wire OnBlockWeights(Match& m, bool may_round) {
  const auto& matmul = m.op<MatMul>();
  const auto& dequantize = m.op<DequantizeLinear>(dequantized);
  const Fact& fact = m[weights]->fact;
  const Wire zero = m[dequantized]->producer->input(2);
  const int bits = BitWidth(fact.type());
  if (!IsInteger(fact.type()) || (bits != 4 && bits != 8) || fact.rank() != 2 ||
      (zero != nullptr && !IsConstant(zero))) {
    return Decline();
  }
  const int64_t depth_axis = matmul.transposed_b() ? 1 : 0;
  const bool is_blocked = dequantize.block_size() > 0 && m[scales]->fact.rank() == 2;
  BlockWeights b{fact.dim(depth_axis).value(), fact.dim(1 - depth_axis).value(),
                 is_blocked ? dequantize.block_size() : kBlockOfColumn, bits};
  const bool has_axis = is_blocked || m[scales]->fact.count() != 1;
  if (has_axis && (ResolveAxis(dequantize.axis(), 2) == depth_axis) != is_blocked) return Decline();
  // The product with one column sums in another order.
  if (b.columns == 1 && !may_round) return Decline();

  const auto by_column = [&](Wire x) { return Permute(m, x, {1 - depth_axis, depth_axis}); };
  const Ints blocks{b.columns, CeilDivide(b.depth, b.block_size)};
  const auto by_block = [&](Wire x) {
    return is_blocked ? by_column(x)
                      : m.Add<Expand>({Reshaped(m, x, Ints{-1, 1}), m.Constant(blocks)});
  };
  const Ints padding{0, 0, 0, RoundUp(b.depth, b.block_size) - b.depth};
  b.weights = m.Add<Pad>({Unsigned(m, by_column(m[weights])), m.Constant(padding)});
  b.weights = PackedFields(m, b.weights, bits);
  b.scales = by_block(m[scales]);
  if (zero != nullptr) {
    b.zero_points = CastTo(m, Unsigned(m, by_block(zero)), kFloat32);
  } else if (!IsSignedInteger(fact.type())) {
    b.zero_points = m.Constant(Tensor::Zeros(kFloat32, b.scales->fact.shape()));
  }
  Wires inputs{m[a], b.weights, m.node().input(2), b.scales, b.zero_points};
  for (size_t i = matmul.own_inputs(); i < m.node().inputs.size(); ++i) {
    inputs.push_back(m.node().inputs[i]);
  }
  const OpPtr product =
      MakeOp<BlockMatMul>(b.format(), may_round ? Rounding::k16Bits : Rounding::kNone);
  return m.Add(static_cast<const FusingOp&>(*product).WithFused(matmul.fused()), inputs);
}

Rules BlockWeightRules() {
  // Weights with a scale for each column are left to the rules for integer products, and to
  // folding.
  const auto if_blocked = [](Match& m) {
    return m.op<DequantizeLinear>(dequantized).block_size() > 0 ? OnBlockWeights(m, true)
                                                                : Decline();
  };
  return {{"block-weights", Exactness::kRounding, DequantizedProduct(), if_blocked}};
}

}  // namespace sanderling
