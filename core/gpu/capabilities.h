#ifndef SANDERLING_GPU_CAPABILITIES_H_
#define SANDERLING_GPU_CAPABILITIES_H_

#include <cstdint>

namespace sanderling::gpu {

// What a WebGPU device offers. The defaults are what every one does.
struct Capabilities {
  uint32_t max_binding_bytes = 128 << 20;
  uint32_t max_storage_buffers = 8;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_CAPABILITIES_H_
