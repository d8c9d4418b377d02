#ifndef SANDERLING_GPU_SHADER_OP_H_
#define SANDERLING_GPU_SHADER_OP_H_

#include <optional>

#include "gpu/device.h"
#include "gpu/recipe.h"
#include "graph/op.h"

namespace sanderling::gpu {

// The nodes of a recipe as one dispatch. Its parameters are on the host, and all else on the
// device.
class ShaderOp final : public Op {
 public:
  // It is named for step `main`, and a node that has it takes that step's origin.
  ShaderOp(Recipe recipe, size_t main, uint32_t parameters, Device& device);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  // The fact of each step.
  Facts InferSteps(const Inputs& in, Cost* cost = nullptr) const;
  // The input whose memory the result could take.
  std::optional<size_t> UpdatedInput(const Facts& facts) const;

  Recipe recipe_;
  size_t main_;
  Device& device_;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_SHADER_OP_H_
