#ifndef SANDERLING_OPTIMIZE_OPTIMIZE_H_
#define SANDERLING_OPTIMIZE_OPTIMIZE_H_

#include "graph/graph.h"
#include "optimize/level.h"

namespace sanderling {

// Rewrites `graph` and its bodies, as far as `level` allows, into the form that every target wants.
void Optimize(Graph& graph, OptimizationLevel level, Rewrites& rewrites);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_OPTIMIZE_H_
