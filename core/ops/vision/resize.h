#ifndef SANDERLING_OPS_VISION_RESIZE_H_
#define SANDERLING_OPS_VISION_RESIZE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "graph/op.h"
#include "ops/vision/interpolation.h"

namespace sanderling {

enum class AspectPolicy : uint8_t { kStretch, kNotLarger, kNotSmaller };

struct ResizeOptions {
  Interpolation interpolation;
  AspectPolicy aspect_policy = AspectPolicy::kStretch;
  float extrapolation_value = 0;
  // What the elements of the region, the scales and the sizes refer to. Empty means every axis.
  Ints axes;
};

// Inputs: x, the region of interest, the scales and the sizes. The last three may be omitted or
// empty. Nearest sampling takes any type, and the other modes float32 and float64.
class Resize final : public Op {
 public:
  explicit Resize(ResizeOptions options);

  const ResizeOptions& options() const { return options_; }
  // For concrete inputs, one for each axis that changes.
  std::vector<AxisFilter> Filters(const Inputs& in) const;

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;

 private:
  ResizeOptions options_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_VISION_RESIZE_H_
