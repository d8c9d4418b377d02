#include "onnx/import/attention/parts.h"

#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/matmul.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {

Wire Unpacked(Builder& builder, Wire x, int64_t heads) {
  return Unpacked(builder, x, builder.Constant(Ints{heads}));
}

Wire Unpacked(Builder& builder, Wire x, Wire heads) {
  const Dim count = ScalarOf(heads->fact, "the number of heads");
  Require(!count.is_integer() || count.value() > 0, "there cannot be {} heads", count);
  const Dim width = Ranked(x->fact, 3, "an input with packed heads").dim(2);
  Require(MayEqual(width / count * count, width), "{} elements do not divide into {} heads", width,
          count);
  const Wire size = Apply(builder, BinaryKind::kDiv, SizeOfAxis(builder, x, 2), heads);
  return Reshaped(
      builder, x,
      Concatenated(builder, {SizeOfAxis(builder, x, 0), SizeOfAxis(builder, x, 1), heads, size}));
}

Wire AroundSteps(Builder& builder, Wire x, Wire packed) {
  const Wire one = builder.Constant(Ints{1});
  const Wire rank = SizeOfAxis(builder, SizesOf(builder, x), 0);
  const Wire is_packed = Apply(builder, BinaryKind::kEqual, rank, builder.Constant(Ints{3}));
  const Wire outer = builder.Add<Where>({is_packed, one, SizeOfAxis(builder, x, 1)});
  const Wire inner = builder.Add<Where>({is_packed, packed, one});
  const Wire size = Apply(builder, BinaryKind::kDiv, SizeOfAxis(builder, x, -1), inner);
  return Reshaped(builder, x,
                  Concatenated(builder, {SizeOfAxis(builder, x, 0), outer,
                                         SizeOfAxis(builder, x, -2), inner, size}));
}

Wire AsHeads(Builder& builder, Wire x, Wire packed) {
  const Wire moved = Permute(builder, AroundSteps(builder, x, packed), {0, 1, 3, 2, 4});
  return Reshaped(
      builder, moved,
      Concatenated(builder, {SizeOfAxis(builder, moved, 0), packed, SizesOf(builder, moved, 3)}));
}

Wire SplitHeads(Builder& builder, Wire x, int64_t heads) {
  return Permute(builder, Unpacked(builder, x, heads), {0, 2, 1, 3});
}

Wire JoinHeads(Builder& builder, Wire x) {
  const Wire width =
      Apply(builder, BinaryKind::kMul, SizeOfAxis(builder, x, 1), SizeOfAxis(builder, x, 3));
  return Reshaped(
      builder, Permute(builder, x, {0, 2, 1, 3}),
      Concatenated(builder, {SizeOfAxis(builder, x, 0), SizeOfAxis(builder, x, 2), width}));
}

bool RequireGroups(Wire a, Wire b) {
  const Dim own = Ranked(a->fact, 4, "the query").dim(1);
  const Dim shared = Ranked(b->fact, 4, "a key or value").dim(1);
  if (own == shared) return true;
  Require(shared != 0 && MayEqual(own / shared * shared, own),
          "{} query heads do not divide among {} key heads", own, shared);
  return false;
}

// The heads of a group lie together, so they are one taller matrix, and `b` need not be repeated.
Wire GroupedProduct(Builder& builder, Wire a, Wire b) {
  if (RequireGroups(a, b)) return MatrixProduct(builder, a, b);
  const auto size = [&](int64_t axis) { return SizeOfAxis(builder, a, axis); };
  const Wire groups = SizeOfAxis(builder, b, 1);
  const Wire rows =
      Apply(builder, BinaryKind::kMul, Apply(builder, BinaryKind::kDiv, size(1), groups), size(2));
  const Wire stacked =
      Reshaped(builder, a, Concatenated(builder, {size(0), groups, rows, size(3)}));
  return Reshaped(builder, MatrixProduct(builder, stacked, b),
                  Concatenated(builder, {size(0), size(1), size(2), SizeOfAxis(builder, b, 3)}));
}

Wire ScaledQuery(Builder& builder, Wire query, std::optional<float> scale) {
  const Wire factor =
      scale ? ScalarLike(builder, query, *scale)
            : Apply(builder, {UnaryKind::kRsqrt},
                    CastTo(builder, SizeOfAxis(builder, query, 3), query->fact.type()));
  return Apply(builder, BinaryKind::kMul, query, factor);
}

Wire AttentionScores(Builder& builder, Wire query, Wire key, std::optional<float> scale) {
  return GroupedProduct(builder, ScaledQuery(builder, query, scale),
                        Permute(builder, key, {0, 1, 3, 2}));
}

}  // namespace sanderling
