// Moving a Transpose from before a node to after it, where it may meet its inverse.
#ifndef SANDERLING_OPTIMIZE_RULES_SINKING_H_
#define SANDERLING_OPTIMIZE_RULES_SINKING_H_

#include "graph/builder.h"

namespace sanderling {

// Makes `node` again on untransposed operands, as its operator's Commute says. It leaves `patch`
// empty if no aligned input is transposed, or if the move would add more copying than it saves.
void SinkTranspose(const Node& node, Patch& patch);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_RULES_SINKING_H_
