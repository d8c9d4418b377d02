#ifndef SANDERLING_CPU_PACKED_OP_H_
#define SANDERLING_CPU_PACKED_OP_H_

#include <functional>
#include <string_view>

#include "graph/builder.h"
#include "ops/packing.h"

namespace sanderling::cpu {

// Op::Prepare for a kernel that takes packed weights as input 1. The facts are those of the
// weights before they were packed.
using PreparePacked = std::function<Kernel(const Inputs& in, const Facts& out)>;

// Replaces `node` with one that means the same and is called `name`. Its weights are packed by a
// node of their own, which folding removes, so branches that share weights also share their
// packing. `operand`, if there is one, takes the place of input 0.
void ReplaceWithPacked(Patch& patch, const Node& node, std::string_view name, Packing packing,
                       PreparePacked prepare, Wire operand = nullptr);

}  // namespace sanderling::cpu

#endif  // SANDERLING_CPU_PACKED_OP_H_
