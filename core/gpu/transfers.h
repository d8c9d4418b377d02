// The operators at the border between the CPU and the GPU.
#ifndef SANDERLING_GPU_TRANSFERS_H_
#define SANDERLING_GPU_TRANSFERS_H_

#include <optional>
#include <utility>
#include <vector>

#include "gpu/device.h"
#include "graph/op.h"

namespace sanderling::gpu {

// Gives its input on the device, where a feed may be already.
class Upload final : public Op {
 public:
  explicit Upload(Device& device) : Op("Upload", {.on_device = true}), device_(device) {}

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Device& device_;
};

// Gives all its inputs on the host, after one wait for the device.
class Download final : public Op {
 public:
  // An input that is only an output of the model has its index in `outputs`, and a run may choose
  // to leave it on the device.
  Download(Device& device, std::vector<std::optional<size_t>> outputs)
      : Op("Download", {.on_device = true}), device_(device), outputs_(std::move(outputs)) {}

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Device& device_;
  std::vector<std::optional<size_t>> outputs_;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_TRANSFERS_H_
