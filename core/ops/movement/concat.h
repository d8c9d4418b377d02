#ifndef SANDERLING_OPS_MOVEMENT_CONCAT_H_
#define SANDERLING_OPS_MOVEMENT_CONCAT_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "graph/builder.h"

namespace sanderling {

// An input of size 0 along the axis may have any other sizes.
class Concat final : public Op {
 public:
  explicit Concat(int64_t axis);

  // Counted from the back if negative.
  int64_t axis() const { return axis_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;

 private:
  int64_t axis_;
};

// Inputs: data, sizes (optional: equal parts, of which the last may be smaller).
class Split final : public Op {
 public:
  Split(int64_t axis, size_t parts);

  // Counted from the back if negative.
  int64_t axis() const { return axis_; }
  size_t parts() const { return parts_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;

 private:
  int64_t axis_;
  size_t parts_;
};

Wire Concatenated(Builder& builder, const Wires& parts, int64_t axis = 0);
Wires SplitEvenly(Builder& builder, Wire x, int64_t axis, size_t parts);
Wires SplitBySizes(Builder& builder, Wire x, int64_t axis, const Ints& sizes);

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_CONCAT_H_
