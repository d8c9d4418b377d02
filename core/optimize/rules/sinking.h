// Moving a Transpose from before a node to after it, where it may meet its inverse.
#ifndef SANDERLING_OPTIMIZE_RULES_SINKING_H_
#define SANDERLING_OPTIMIZE_RULES_SINKING_H_

#include <cstdint>
#include <optional>

#include "graph/builder.h"

namespace sanderling {

// Whether `permutation` is that of ChannelsFirst.
bool IsChannelsFirst(const Shape& permutation);

// One such move. The node is made again on untransposed operands, with its axes mapped.
class Sinking {
 public:
  // The move past `node` for its inputs `operands`, which broadcast or line up axis by axis with
  // its outputs. Nothing if none is transposed, or if the move would add more copying than it
  // saves.
  static std::optional<Sinking> Past(const Node& node, const Wires& operands);

  const Shape& permutation() const { return permutation_; }
  // The axis before the Transpose that is `axis` after it.
  int64_t Axis(int64_t axis) const { return permutation_[ResolveAxis(axis, permutation_.size())]; }
  Ints Axes(Ints axes) const;

  // `operand` as it is, or would be, before the Transpose.
  Wire Untransposed(Patch& patch, Wire operand) const;
  // Replaces the node with `op` of `inputs`, followed by the Transpose.
  void Complete(Patch& patch, OpPtr op, const Wires& inputs) const;

 private:
  Sinking(const Node& node, const Shape& permutation) : node_(node), permutation_(permutation) {}

  const Node& node_;
  Shape permutation_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_RULES_SINKING_H_
