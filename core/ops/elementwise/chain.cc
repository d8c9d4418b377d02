#include "ops/elementwise/chain.h"

#include <utility>

#include "ops/elementwise/broadcasting.h"
#include "ops/elementwise/elementwise.h"

namespace sanderling {
namespace {

OpPtr OpOf(const ChainStep& step) {
  return step.is_unary ? MakeOp<Unary>(step.unary) : MakeOp<Binary>(step.binary);
}

}  // namespace

ElementwiseChain::ElementwiseChain(std::vector<ChainStep> steps)
    : Op("ElementwiseChain"), steps_(std::move(steps)) {}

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

// As `Mul($0, $1); LeakyRelu($2, alpha=0.1)`.
std::optional<std::string> ElementwiseChain::Attributes() const {
  std::string text;
  for (const ChainStep& step : steps_) {
    std::string arguments;
    for (size_t i = 0; i < step.operand_count(); ++i) {
      AppendItem(arguments, Format("${}", step.operands[i]));
    }
    const OpPtr op = OpOf(step);
    if (const std::string own = *op->Attributes(); !own.empty()) AppendItem(arguments, own);
    AppendItem(text, Format("{}({})", op->name(), arguments), "; ");
  }
  return text;
}

}  // namespace sanderling
