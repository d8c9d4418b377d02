#ifndef SANDERLING_GRAPH_BLAME_H_
#define SANDERLING_GRAPH_BLAME_H_

#include <span>
#include <vector>

#include "base/error.h"
#include "graph/graph.h"

namespace sanderling {

// `error` as the fault of one node: `Add "sum": cause (inputs float32[2], float32[3])`.
Error Blame(const Error& error, const Origin& origin, std::span<const Fact* const> inputs);

// Likewise for a node that may have been rewritten, with its inputs as the model has them: weights
// are not packed, and axes are in the model's order.
Error Blame(const Error& error, const Node& node, std::vector<const Fact*> inputs);

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_BLAME_H_
