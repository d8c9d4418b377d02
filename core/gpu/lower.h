#ifndef SANDERLING_GPU_LOWER_H_
#define SANDERLING_GPU_LOWER_H_

#include <memory>
#include <vector>

#include "gpu/device.h"
#include "graph/graph.h"

namespace sanderling::gpu {

// A graph that does what the optimised `graph` does, with its heavy parts as shaders for `device`.
// The other nodes have a reason in their origin, and are still to be lowered for the CPU. An output
// that `may_stay` on the device does so if it is computed there.
std::unique_ptr<Graph> Lower(std::unique_ptr<Graph> graph, Device& device,
                             const std::vector<bool>& may_stay);

// Whether an input of a lowered graph may be fed a tensor that is on the device.
bool AcceptsDeviceTensor(Wire input);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_LOWER_H_
