#ifndef SANDERLING_OPS_MOVEMENT_SLICE_H_
#define SANDERLING_OPS_MOVEMENT_SLICE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "graph/builder.h"

namespace sanderling {

// The indices `start + i * step` for `i` in [0, size).
struct AxisRange {
  Dim start;
  Dim step;
  Dim size;
};

// Inputs: data, starts, ends, axes (optional), steps (optional).
class Slice final : public Op {
 public:
  static constexpr size_t kAxesInput = 3;

  Slice();

  // The sliced axes, counted from the front, if they are known.
  static std::optional<Ints> Axes(const Inputs& in);
  // What is taken of every axis of the data, if its rank and the sliced axes are known.
  static std::optional<std::vector<AxisRange>> Ranges(const Inputs& in);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;
};

// `x[start:end:step]` along `axis`.
Wire Sliced(Builder& builder, Wire x, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
// Likewise, with bounds that are vectors of one element.
Wire Sliced(Builder& builder, Wire x, int64_t axis, Wire start, Wire end);

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_SLICE_H_
