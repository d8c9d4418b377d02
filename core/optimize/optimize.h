#ifndef SANDERLING_OPTIMIZE_OPTIMIZE_H_
#define SANDERLING_OPTIMIZE_OPTIMIZE_H_

#include "graph/graph.h"
#include "optimize/level.h"

namespace sanderling {

// Lowers `graph` and its bodies to what kernels need, and rewrites them as far as `level` allows.
Rewrites Optimize(Graph& graph, OptimizationLevel level);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_OPTIMIZE_H_
