#ifndef SANDERLING_GPU_RECIPE_H_
#define SANDERLING_GPU_RECIPE_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "graph/graph.h"

namespace sanderling::gpu {

// One value of a shader: the output of an operator, an input of the shader's node, or a constant.
struct Step {
  static constexpr size_t kOmitted = SIZE_MAX;

  // It has elements only if it is a parameter of an operator.
  Fact at_load;
  Shape typical;

  OpPtr op;
  size_t output = 0;
  std::vector<size_t> operands;  // Earlier steps.
  Origin origin;

  std::optional<size_t> input;

  // Weights on the device, perhaps in a narrower type, or one element on the host.
  Tensor constant;
};

// The nodes that are fused into one shader, each after those that it reads. The last is the result.
using Recipe = std::vector<Step>;

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_RECIPE_H_
