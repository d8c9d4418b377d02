// What a session tells of its graph and its runs, as the JSON that session.h describes.
#ifndef SANDERLING_SESSION_REPORTS_H_
#define SANDERLING_SESSION_REPORTS_H_

#include <cstddef>
#include <string>

#include "gpu/device.h"
#include "onnx/model_info.h"
#include "optimize/level.h"
#include "runtime/routine.h"

namespace sanderling {

// `device` is null for a session on the CPU.
std::string ExplainAsJson(const Graph& graph, const ModelInfo& info, const Rewrites& rewrites,
                          const gpu::Device* device);
std::string ProfileAsJson(const Routine& routine, uint64_t peak_bytes, const gpu::Device* device);

}  // namespace sanderling

#endif  // SANDERLING_SESSION_REPORTS_H_
