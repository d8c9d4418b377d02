// Operators that standardise a float32 or float64 tensor by its own statistics.
#ifndef SANDERLING_OPS_REDUCTION_NORMALIZATION_H_
#define SANDERLING_OPS_REDUCTION_NORMALIZATION_H_

#include <cstdint>
#include <optional>

#include "graph/op.h"

namespace sanderling {

struct LayerNormOptions {
  // The first of the axes that are normalised together. May count from the back.
  int64_t axis = -1;
  float epsilon = 0;
  // Without it the mean is taken as zero, which is RMS normalisation.
  bool centered = true;
  // Adds two outputs: the mean, and the reciprocal of the standard deviation.
  bool statistics = false;
};

// Inputs: x, then a scale and a bias that are optional and broadcast to x.
class LayerNorm final : public Op {
 public:
  explicit LayerNorm(const LayerNormOptions& options);

  const LayerNormOptions& options() const { return options_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  LayerNormOptions options_;
};

struct GroupNormOptions {
  // Zero makes each channel a group, which is instance normalisation.
  int64_t groups = 0;
  float epsilon = 0;
  // Whether x is [n, ..., c] and not [n, c, ...].
  bool channels_last = false;
  // Whether the scale and the bias have an element for each group and not for each channel.
  bool scale_per_group = false;
};

// Inputs: x, a scale vector and a bias vector.
class GroupNorm final : public Op {
 public:
  explicit GroupNorm(const GroupNormOptions& options);

  const GroupNormOptions& options() const { return options_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;

 private:
  GroupNormOptions options_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_REDUCTION_NORMALIZATION_H_
