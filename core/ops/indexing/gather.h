#ifndef SANDERLING_OPS_INDEXING_GATHER_H_
#define SANDERLING_OPS_INDEXING_GATHER_H_

#include <cstdint>
#include <tuple>

#include "graph/builder.h"

namespace sanderling {

// Inputs: data, indices (int32 or int64; a negative one counts from the back).
class Gather final : public Op {
 public:
  explicit Gather(int64_t axis);
  static constexpr std::tuple kDefaults{int64_t{0}};

  // Counted from the back if negative.
  int64_t axis() const { return axis_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t axis_;
};

// Inputs: data, indices of the same rank. Each index replaces its own coordinate along `axis`.
class GatherElements final : public Op {
 public:
  explicit GatherElements(int64_t axis);

  int64_t axis() const { return axis_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t axis_;
};

// Inputs: data, indices whose last axis holds coordinates. Both start with the same `batch_axes`.
class GatherNd final : public Op {
 public:
  explicit GatherNd(int64_t batch_axes);

  int64_t batch_axes() const { return batch_axes_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t batch_axes_;
};

// Entry `index` along `axis`, without that axis.
Wire Selected(Builder& builder, Wire x, int64_t axis, int64_t index);

}  // namespace sanderling

#endif  // SANDERLING_OPS_INDEXING_GATHER_H_
