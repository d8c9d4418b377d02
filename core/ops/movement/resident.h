#ifndef SANDERLING_OPS_MOVEMENT_RESIDENT_H_
#define SANDERLING_OPS_MOVEMENT_RESIDENT_H_

#include <utility>

#include "graph/op.h"

namespace sanderling {

// Weights that went to a GPU as they arrived. They are no constant, since nothing can read them at
// load.
class Resident final : public Op {
 public:
  explicit Resident(Tensor weights)
      : Op("Resident", {.on_device = true}), weights_(std::move(weights)) {}

  const Tensor& weights() const { return weights_; }

  Facts Infer(const Inputs& /*in*/) const override { return {Fact::Of(weights_)}; }
  Kernel Prepare(const Inputs& /*in*/, const Facts& /*out*/) const override {
    return Kernel([this](const Call& call) { call.Set(0, weights_); }).SettingOutputs();
  }

 private:
  Tensor weights_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_RESIDENT_H_
