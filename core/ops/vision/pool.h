#ifndef SANDERLING_OPS_VISION_POOL_H_
#define SANDERLING_OPS_VISION_POOL_H_

#include <cstdint>

#include "graph/op.h"
#include "ops/convolution/window.h"

namespace sanderling {

enum class PoolKind : uint8_t {
  kMax,      // Also takes int8 and uint8. Padding is left out.
  kAverage,  // Padding is left out.
  kAverageWithPadding,
  kSum,
};

// Of a channels-last float32 or float64 tensor.
class Pool final : public Op {
 public:
  Pool(PoolKind kind, Window window);

  PoolKind kind() const { return kind_; }
  const Window& window() const { return window_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  PoolKind kind_;
  Window window_;
};

// For each element of an [n, c, ...] tensor, the sum over the `size` channels around it.
class ChannelWindowSum final : public Op {
 public:
  explicit ChannelWindowSum(int64_t size);

  int64_t size() const { return size_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t size_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_VISION_POOL_H_
