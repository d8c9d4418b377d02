#ifndef SANDERLING_OPS_MOVEMENT_TRANSPOSE_H_
#define SANDERLING_OPS_MOVEMENT_TRANSPOSE_H_

#include <cstddef>
#include <optional>

#include "graph/builder.h"

namespace sanderling {

// Axis `i` of the output is axis `permutation[i]` of the input.
class Transpose final : public Op {
 public:
  // An empty permutation reverses the axes, whatever their number.
  explicit Transpose(const Shape& permutation);

  const Shape& permutation() const { return permutation_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Shape permutation_;
};

// `permutation`, or the reversal of `rank` axes if it is empty.
Shape SpelledOut(const Shape& permutation, size_t rank);
// The axis before a Transpose that is `axis` after it.
int64_t AxisBefore(const Shape& permutation, int64_t axis);
Ints AxesBefore(const Shape& permutation, Ints axes);
// Whether `permutation` is that of ChannelsFirst.
bool IsChannelsFirst(const Shape& permutation);

// `x` transposed, or `x` itself if `permutation` moves nothing.
Wire Permute(Builder& builder, Wire x, const Shape& permutation);

// From [n, c, ...] to [n, ..., c] and back. The rank is given, since that of `x` may be unknown.
Wire ChannelsLast(Builder& builder, Wire x, size_t rank);
Wire ChannelsFirst(Builder& builder, Wire x, size_t rank);

// What `apply`, which takes and gives channels-last tensors, makes of `x`. That and the result have
// their channels first, and a rank that may show only in a run.
Wire InChannelsLast(Builder& builder, Wire x, std::optional<size_t> rank,
                    FunctionRef<Wire(Wire)> apply);

// The origin of a node that takes its operands from before a Transpose by `permutation`.
Origin Transposed(Origin origin, const Shape& permutation);

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_TRANSPOSE_H_
