#ifndef SANDERLING_GPU_WGSL_LIBRARY_H_
#define SANDERLING_GPU_WGSL_LIBRARY_H_

#include <string>

namespace sanderling::gpu {

// `code`, and the shared functions that it calls.
std::string WithLibrary(std::string code);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_WGSL_LIBRARY_H_
