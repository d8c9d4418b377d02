// The kernels of products read their weights in an order of their own. core/cpu puts constant
// weights in that order once. This is how, and what is left for weights that a run computes.
#ifndef SANDERLING_OPS_PACKING_H_
#define SANDERLING_OPS_PACKING_H_

#include <cstddef>
#include <functional>
#include <string>

#include "graph/kernel.h"

namespace sanderling {

// Makes one run of bytes of an operator's weights, which its kernel then takes as input 1.
struct Packing {
  // Two packings with one layout make the same bytes of the same weights.
  std::string layout;
  size_t bytes;
  // Reads no input of the call but the weights.
  std::function<void(const Call&, std::byte* packed)> pack;
};

// Packs into scratch memory, and then calls `kernel`.
Kernel PackingFirst(Packing packing, Kernel kernel);

}  // namespace sanderling

#endif  // SANDERLING_OPS_PACKING_H_
