#include "ops/elementwise/chain.h"

#include <utility>

#include "ops/elementwise/broadcasting.h"

namespace sanderling {
namespace {

OpPtr OpOf(const ChainStep& step) {
  return step.is_unary ? MakeOp<Unary>(step.unary) : MakeOp<Binary>(step.binary);
}

}  // namespace

ElementwiseChain::ElementwiseChain(std::vector<ChainStep> steps)
    : ChainableOp("ElementwiseChain"), steps_(std::move(steps)) {}

Facts ElementwiseChain::Infer(const Inputs& in) const {
  return {BroadcastFact(in, ElementType::kFloat32)};
}

Kernel ElementwiseChain::Prepare(const Inputs& in, const Facts& out) const {
  const ChainProgram program(in.size(), steps_);
  const BroadcastPlan plan = PlanBroadcast(in, out[0], program.tile_limit(), program.cost());
  Kernel kernel = [program, plan](const Call& call) { RunBroadcast(plan, call, program); };
  return std::move(kernel).InPlace((1 << in.size()) - 1);
}

Cost ElementwiseChain::Count(const Inputs& in, const Facts& out) const {
  Cost total;
  for (const ChainStep& step : steps_) {
    const Cost cost = OpOf(step)->Count(in, out);
    total = {total.multiply_adds + cost.multiply_adds, total.divisions + cost.divisions};
  }
  return total;
}

}  // namespace sanderling
