#ifndef SANDERLING_OPTIMIZE_NODE_KEY_H_
#define SANDERLING_OPTIMIZE_NODE_KEY_H_

#include <cstdint>
#include <string>

#include "base/function_ref.h"
#include "graph/graph.h"

namespace sanderling {

// Bytes that two nodes share only if they give the same results; empty if that cannot be told.
// Small constants count by their elements, and large ones by what `identify` makes of their buffer.
std::string NodeKey(const Node& node, FunctionRef<uint64_t(const Buffer&)> identify);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_NODE_KEY_H_
