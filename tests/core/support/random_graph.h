// The outputs of valid graphs of a few dozen nodes, the same for one seed on every platform.
#ifndef SANDERLING_SUPPORT_RANDOM_GRAPH_H_
#define SANDERLING_SUPPORT_RANDOM_GRAPH_H_

#include <cstdint>
#include <vector>

#include "support/drawing.h"

namespace sanderling {

// Arithmetic, casts, branches and movement, on awkward values of every common type.
std::vector<Drawn> RandomGraph(uint32_t seed);

// The layers of neural networks, on moderate float32 values.
std::vector<Drawn> RandomNetwork(uint32_t seed);

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_RANDOM_GRAPH_H_
