#ifndef SANDERLING_GRAPH_BLAME_H_
#define SANDERLING_GRAPH_BLAME_H_

#include <span>

#include "base/error.h"
#include "graph/graph.h"

namespace sanderling {

// `error` as the fault of one node: `Add "sum": cause (inputs float32[2], float32[3])`.
Error Blame(const Error& error, const Origin& origin, std::span<const Fact* const> inputs);

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_BLAME_H_
