#ifndef SANDERLING_CPU_LOWER_H_
#define SANDERLING_CPU_LOWER_H_

#include "graph/graph.h"
#include "optimize/level.h"

namespace sanderling::cpu {

// Packs the weights of `graph` and its bodies, and chooses among the algorithms that `level`
// allows. No rule can read the graph's weights afterwards.
void Lower(Graph& graph, OptimizationLevel level, Rewrites& rewrites);

}  // namespace sanderling::cpu

#endif  // SANDERLING_CPU_LOWER_H_
