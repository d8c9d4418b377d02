// Values that are the same in every run, though they are not constants yet.
#ifndef SANDERLING_OPTIMIZE_INVARIANTS_H_
#define SANDERLING_OPTIMIZE_INVARIANTS_H_

#include <cstddef>
#include <vector>

#include "graph/graph.h"

namespace sanderling {

// The ids, in order, of the nodes that make an operator's weights from constants alone. Whatever
// goes into a body counts as weights.
std::vector<size_t> NodesBehindWeights(const Graph& graph);

// Makes a constant of each state that starts as one and that `body` only passes on.
void PassConstantStates(const Node& node, Graph& body);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_INVARIANTS_H_
