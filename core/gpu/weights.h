#ifndef SANDERLING_GPU_WEIGHTS_H_
#define SANDERLING_GPU_WEIGHTS_H_

#include <cstddef>
#include <map>
#include <utility>

#include "gpu/device.h"

namespace sanderling::gpu {

// Copies the constants of one graph to the device, each once.
class Weights {
 public:
  explicit Weights(Device& device) : device_(device) {}

  // The same elements, perhaps in a narrower type or under another shape. `constant` is not empty.
  const Tensor& Store(const Tensor& constant);

 private:
  struct Entry {
    Tensor original;  // So that its address is not used again.
    Tensor stored;
  };

  Device& device_;
  std::multimap<const std::byte*, Entry> entries_;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_WEIGHTS_H_
