// A product whose weights are dequantised block by block reads them as they are.
#include "base/checked.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/quantize.h"
#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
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

// Signed weights move up by half their range, and so do their zero points.
Wire Unsigned(Builder& builder, Wire x) {
  const ElementType type = x->fact.type();
  x = CastTo(builder, x, kUint8);
  if (!IsSignedInteger(type)) return x;
  return Apply(builder, kAdd, x, ScalarLike(builder, x, 1 << (BitWidth(type) - 1)));
}

Wire PackedNibbles(Builder& builder, Wire x) {
  const Wire high =
      Apply(builder, kShiftLeft, Sliced(builder, x, 1, 1, INT64_MAX, 2), ScalarLike(builder, x, 4));
  return Apply(builder, kOr, Sliced(builder, x, 1, 0, INT64_MAX, 2), high);
}

Wire BlockProduct(Match& m) {
  const auto& matmul = m.op<MatMul>();
  const auto& dequantize = m.op<DequantizeLinear>(dequantized);
  const Fact& fact = m[weights]->fact;
  const Wire zero = m[dequantized]->producer->input(2);
  const int64_t block_size = dequantize.block_size();
  const int64_t depth_axis = matmul.transposed_b() ? 1 : 0;
  const int bits = BitWidth(fact.type());
  if (matmul.has_fused() || !IsInteger(fact.type()) || (bits != 4 && bits != 8) ||
      fact.rank() != 2 || block_size <= 0 || m[scales]->fact.rank() != 2 ||
      ResolveAxis(dequantize.axis(), 2) != depth_axis || (zero != nullptr && !IsConstant(zero))) {
    return Decline();
  }
  const auto by_column = [&](Wire x) { return Permute(m, x, {1 - depth_axis, depth_axis}); };
  BlockWeights b{fact.dim(depth_axis).value(), fact.dim(1 - depth_axis).value(), block_size, bits};
  const Ints padding{0, 0, 0, RoundUp(b.depth, block_size) - b.depth};
  b.weights = m.Add<Pad>({Unsigned(m, by_column(m[weights])), m.Constant(padding)});
  if (bits == 4) b.weights = PackedNibbles(m, b.weights);
  b.scales = by_column(m[scales]);
  if (zero != nullptr) {
    b.zero_points = CastTo(m, Unsigned(m, by_column(zero)), kFloat32);
  } else if (!IsSignedInteger(fact.type())) {
    b.zero_points = m.Constant(Tensor::Zeros(kFloat32, b.scales->fact.shape()));
  }
  return BlockMatrixProduct(m, m[a], b, m.node().input(2), true);
}

}  // namespace

Rules BlockWeightRules() {
  const Pattern matrix =
      MadeBy<DequantizeLinear>(Const(weights), Const(scales)).As(dequantized).Shared();
  return {{"block-weights", Exactness::kRounding, MadeBy<MatMul>(a, matrix), BlockProduct}};
}

}  // namespace sanderling
