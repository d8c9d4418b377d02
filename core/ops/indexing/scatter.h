// Operators that give their first input with some of its elements replaced.
#ifndef SANDERLING_OPS_INDEXING_SCATTER_H_
#define SANDERLING_OPS_INDEXING_SCATTER_H_

#include <cstdint>
#include <optional>

#include "graph/op.h"
#include "kernels/elementwise/functions.h"

namespace sanderling {

// Inputs: data, indices, updates. Updates are applied in order, so the last of several wins.
class Scatter final : public Op {
 public:
  // With an `axis` the indices are as for GatherElements, and else as for GatherNd. With `combine`,
  // an update is combined with the element that is there, for the types that CombineRuns takes.
  Scatter(std::optional<int64_t> axis, std::optional<BinaryKind> combine);

  std::optional<int64_t> axis() const { return axis_; }
  std::optional<BinaryKind> combine() const { return combine_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  std::optional<int64_t> axis_;
  std::optional<BinaryKind> combine_;
};

// Inputs: cache, update, and for each entry of the first axis the place along `axis` where its
// update starts (optional: 0).
class TensorScatter final : public Op {
 public:
  TensorScatter(int64_t axis, bool wraps_around);

  int64_t axis() const { return axis_; }
  bool wraps_around() const { return wraps_around_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t axis_;
  bool wraps_around_;
};

// Inputs: data, diagonal (optional: 0). Zeroes each matrix on one side of that diagonal.
class Triangle final : public Op {
 public:
  explicit Triangle(bool keeps_upper);

  bool keeps_upper() const { return keeps_upper_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  bool keeps_upper_;
};

// Inputs: data, lengths. Reverses the first `lengths[b]` steps of batch entry `b`.
class ReverseSequence final : public Op {
 public:
  // The time axis is the first or the second, and the batch axis the other.
  explicit ReverseSequence(bool is_time_major);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  bool is_time_major_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_INDEXING_SCATTER_H_
