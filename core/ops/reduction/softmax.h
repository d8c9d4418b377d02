#ifndef SANDERLING_OPS_REDUCTION_SOFTMAX_H_
#define SANDERLING_OPS_REDUCTION_SOFTMAX_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "graph/op.h"

namespace sanderling {

enum class SoftmaxKind : uint8_t { kSoftmax, kLogSoftmax, kHardmax };

// Of a float32 or float64 tensor.
class Softmax final : public Op {
 public:
  // With `flattens`, it works along `axis` and all later axes together.
  Softmax(SoftmaxKind kind, int64_t axis, bool flattens);
  static constexpr std::tuple kDefaults{std::ignore, std::ignore, false};

  SoftmaxKind kind() const { return kind_; }
  // May count from the back.
  int64_t axis() const { return axis_; }
  bool flattens() const { return flattens_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<Commuted> Commute(const Inputs& in, const Shape& permutation) const override;

 private:
  SoftmaxKind kind_;
  int64_t axis_;
  bool flattens_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_REDUCTION_SOFTMAX_H_
