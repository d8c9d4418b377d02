// Which of the GPU's values are stored, and which are computed inside the shaders that read them.
#ifndef SANDERLING_GPU_FUSION_H_
#define SANDERLING_GPU_FUSION_H_

#include <unordered_map>
#include <vector>

#include "gpu/capabilities.h"
#include "gpu/estimates.h"
#include "gpu/placement.h"
#include "graph/graph.h"

namespace sanderling::gpu {

// For each value that is stored, those that its shader computes: itself first, and each before its
// operands. A view of a stored value needs no shader, and has an empty list.
using Groups = std::unordered_map<Wire, Wires>;

// Whether a constant is passed to shaders among their uniforms, and so takes no binding.
bool IsUniform(Wire wire);

Groups Fuse(const Graph& graph, const Placement& placement, const Estimates& estimates,
            const Capabilities& capabilities);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_FUSION_H_
