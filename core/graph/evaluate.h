// Running one operator outside any plan, with the ordinary kernels.
#ifndef SANDERLING_GRAPH_EVALUATE_H_
#define SANDERLING_GRAPH_EVALUATE_H_

#include <vector>

#include "graph/op.h"

namespace sanderling {

// The outputs of `op`, which must have no bodies. An omitted input is `Value()`.
std::vector<Value> Evaluate(const Op& op, const std::vector<Value>& inputs);

// Infers, and makes constants of the outputs if they are small and follow from constant inputs.
// That covers whatever arithmetic exporters do on shapes. If the kernel rejects those constants the
// facts stay as inferred, so that the fault is raised only if the node runs.
Facts InferAndFold(const Op& op, const Inputs& in, bool has_bodies);

// Whether a node with these outputs has nothing to compute: they are all constant or all empty.
bool NeedsNoKernel(const Facts& out);

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_EVALUATE_H_
