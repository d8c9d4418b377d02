#include "ops/movement/transpose.h"

#include <algorithm>
#include <numeric>

#include "ops/movement/concat.h"
#include "ops/movement/copy_kernels.h"
#include "ops/movement/views.h"
#include "ops/shapes/contents.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {

namespace {

Shape InOrder(size_t rank) {
  Shape axes = Shape::Filled(rank, 0);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Shape ToChannelsLast(size_t rank) {
  Shape permutation = InOrder(rank);
  for (size_t axis = 1; axis + 1 < rank; ++axis)
    std::swap(permutation[axis], permutation[axis + 1]);
  return permutation;
}

// With the axes from `cut` on before all others but the first, whatever the rank.
Wire SwappedAt(Builder& builder, Wire x, int64_t cut) {
  const Wire batch = SizeOfAxis(builder, x, 0);
  const Wire front = SizesOf(builder, x, 1, cut);
  const Wire back = SizesOf(builder, x, cut);
  const Wire matrices =
      Reshaped(builder, x,
               Concatenated(builder, {batch, ProductOf(builder, front), ProductOf(builder, back)}));
  return Reshaped(builder, Permute(builder, matrices, {0, 2, 1}),
                  Concatenated(builder, {batch, back, front}));
}

}  // namespace

Transpose::Transpose(const Shape& permutation)
    : Op("Transpose", {.selects = InputSet(0)}), permutation_(permutation) {
  for (int64_t axis = 0; axis < std::ssize(permutation); ++axis) {
    Require(std::ranges::count(permutation, axis) == 1, "{} is not a permutation of the axes",
            permutation);
  }
}

Facts Transpose::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  if (!data.has_rank()) {
    return {permutation_.empty() ? data.Like() : Fact::OfRank(data.type(), permutation_.size())};
  }
  const Shape permutation = SpelledOut(permutation_, data.rank());
  Require(permutation.size() == data.rank(), "the permutation {} does not fit rank {}", permutation,
          data.rank());
  Dims dims;
  for (const int64_t axis : permutation) dims.push_back(data.dim(axis));
  return CarryContents(*this, in, {Fact(data.type(), std::move(dims))});
}

Kernel Transpose::Prepare(const Inputs& in, const Facts& out) const {
  const Shape strides = in[0].shape().Strides();
  Shape permuted;
  for (const int64_t axis : SpelledOut(permutation_, strides.size())) {
    permuted.push_back(strides[axis]);
  }
  return ReadBox(in[0].type(), out[0].shape(), {permuted});
}

Shape SpelledOut(const Shape& permutation, size_t rank) {
  if (!permutation.empty()) return permutation;
  Shape reversed = InOrder(rank);
  std::ranges::reverse(reversed);
  return reversed;
}

int64_t AxisBefore(const Shape& permutation, int64_t axis) {
  return permutation[ResolveAxis(axis, permutation.size())];
}

Ints AxesBefore(const Shape& permutation, Ints axes) {
  for (int64_t& axis : axes) axis = AxisBefore(permutation, axis);
  return axes;
}

bool IsChannelsFirst(const Shape& permutation) {
  const size_t rank = permutation.size();
  return rank >= 3 && permutation[0] == 0 && permutation[1] == rank - 1 &&
         std::is_sorted(permutation.begin() + 2, permutation.end());
}

Wire Permute(Builder& builder, Wire x, const Shape& permutation) {
  if (permutation == InOrder(permutation.size())) return x;
  return builder.Add<Transpose>({x}, permutation);
}

Wire ChannelsLast(Builder& builder, Wire x, size_t rank) {
  return Permute(builder, x, ToChannelsLast(rank));
}

Wire ChannelsFirst(Builder& builder, Wire x, size_t rank) {
  return Permute(builder, x, Inverse(ToChannelsLast(rank)));
}

Wire InChannelsLast(Builder& builder, Wire x, std::optional<size_t> rank,
                    FunctionRef<Wire(Wire)> apply) {
  if (!rank) return SwappedAt(builder, apply(SwappedAt(builder, x, 2)), -1);
  const Wire image = ChannelsLast(builder, x, *rank);
  const Origin origin = builder.origin();
  builder.set_origin(Transposed(origin, Inverse(ToChannelsLast(*rank))));
  const Wire result = apply(image);
  builder.set_origin(origin);
  return ChannelsFirst(builder, result, *rank);
}

Origin Transposed(Origin origin, const Shape& permutation) {
  if (origin.layout.size() != permutation.size()) origin.layout = InOrder(permutation.size());
  for (int64_t& axis : origin.layout) axis = permutation[axis];
  return origin;
}

}  // namespace sanderling
