// What the operators whose inputs broadcast have in common.
#ifndef SANDERLING_OPS_ELEMENTWISE_BROADCASTING_H_
#define SANDERLING_OPS_ELEMENTWISE_BROADCASTING_H_

#include <cstddef>
#include <span>

#include "base/function_ref.h"
#include "graph/op.h"
#include "kernels/elementwise/broadcast.h"

namespace sanderling {

// A tensor of `type` with the shape to which all the inputs broadcast.
Fact BroadcastFact(const Inputs& in, ElementType type);

// `result` with contents, if every input has them and some are symbolic. `element` is given one
// element of each input. Where it fails or overflows the type, the content is unknown.
Fact WithElementwiseContents(const Fact& result, const Inputs& in,
                             FunctionRef<Dim(std::span<const Dim>)> element);

// For concrete facts. The last two parameters are those of BroadcastPlan.
BroadcastPlan PlanBroadcast(const Inputs& in, const Fact& result, size_t tile_limit, size_t cost);

// Runs `work` over the inputs and the output of `call`.
template <class Work>
Fault RunBroadcast(const BroadcastPlan& plan, const Call& call, const Work& work) {
  const void* operands[BroadcastPlan::kMaxOperands];
  for (size_t i = 0; i < call.input_count(); ++i) operands[i] = call.input(i).data();
  return plan.Run(operands, call.out(), work);
}

}  // namespace sanderling

#endif  // SANDERLING_OPS_ELEMENTWISE_BROADCASTING_H_
