#ifndef SANDERLING_GPU_LOWER_H_
#define SANDERLING_GPU_LOWER_H_

#include <memory>

#include "gpu/device.h"
#include "graph/graph.h"

namespace sanderling::gpu {

// A graph that does what the optimised `graph` does, with its heavy parts as shaders for `device`.
// The other nodes have a reason in their origin, and are still to be lowered for the CPU. Most runs
// of a decoder have one token, so its dispatches cost more than its arithmetic.
std::unique_ptr<Graph> Lower(std::unique_ptr<Graph> graph, Device& device, bool is_decoder = false);

// Whether an input of a lowered graph may be fed a tensor that is on the device.
bool AcceptsDeviceTensor(Wire input);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_LOWER_H_
