#include "onnx/import/attention/parts.h"

#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/products/matmul.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {

Wire Unpacked(Builder& builder, Wire x, int64_t heads) {
  Require(heads > 0, "there cannot be {} heads", heads);
  const Dim width = Ranked(x->fact, 3, "an input with packed heads").dim(2);
  Require(MayEqual(width / heads * heads, width), "{} elements do not divide into {} heads", width,
          heads);
  const Wire count = builder.Constant(Ints{heads});
  const Wire size = Apply(builder, BinaryKind::kDiv, SizeOfAxis(builder, x, 2), count);
  return Reshaped(
      builder, x,
      Concatenated(builder, {SizeOfAxis(builder, x, 0), SizeOfAxis(builder, x, 1), count, size}));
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

Wire AttentionScores(Builder& builder, Wire query, Wire key, std::optional<float> scale) {
  const Wire factor =
      scale ? ScalarLike(builder, query, *scale)
            : Apply(builder, {UnaryKind::kRsqrt},
                    CastTo(builder, SizeOfAxis(builder, query, 3), query->fact.type()));
  return GroupedProduct(builder, Apply(builder, BinaryKind::kMul, query, factor),
                        Permute(builder, key, {0, 1, 3, 2}));
}

Wire Rotated(Builder& builder, Wire x, Wire cosines, Wire sines, int64_t rotated,
             bool interleaved) {
  const Dim size = x->fact.has_rank() ? x->fact.dim(-1) : Dim::Unknown();
  Require(rotated >= 0 && (!size.is_integer() || rotated <= size.value()),
          "{} of a head's {} elements cannot be rotated", rotated, size);
  const bool whole = rotated == 0 || size == rotated;
  const Dim count = whole ? size : rotated;
  for (const Wire cache : {cosines, sines}) {
    Require(!cache->fact.has_rank() || MayEqual(cache->fact.dim(-1) * 2, count),
            "the caches must have one angle for every two of the {} rotated elements", count);
  }
  const Wire part = whole ? x : Sliced(builder, x, -1, 0, rotated);
  Wires pair = interleaved ? Wires{Sliced(builder, part, -1, 0, INT64_MAX, 2),
                                   Sliced(builder, part, -1, 1, INT64_MAX, 2)}
                           : SplitEvenly(builder, part, -1, 2);
  const auto combine = [&](BinaryKind kind, Wire of_first, Wire of_second) {
    const Wire sum = Apply(builder, kind, Apply(builder, BinaryKind::kMul, pair[0], of_first),
                           Apply(builder, BinaryKind::kMul, pair[1], of_second));
    return interleaved ? Unsqueezed(builder, sum, {-1}) : sum;
  };
  const Wire joined = Concatenated(
      builder,
      {combine(BinaryKind::kSub, cosines, sines), combine(BinaryKind::kAdd, sines, cosines)}, -1);
  const Wire turned = Reshaped(builder, joined, SizesOf(builder, part));
  return whole ? turned
               : Concatenated(builder, {turned, Sliced(builder, x, -1, rotated, INT64_MAX)}, -1);
}

}  // namespace sanderling
