#ifndef SANDERLING_GRAPH_REJECTING_OP_H_
#define SANDERLING_GRAPH_REJECTING_OP_H_

#include <span>
#include <utility>

#include "base/error.h"
#include "graph/op.h"

namespace sanderling {

// Hides an operator that has rejected its operands once more was known of them. So every rule may
// trust that what it matches has passed Infer, and the fault is raised only if the node runs.
class RejectingOp final : public Op {
 public:
  RejectingOp(OpPtr original, Facts outputs)
      : Op(original->name(), TraitsOfRunning(*original)),
        original_(std::move(original)),
        outputs_(std::move(outputs)) {}

  Facts Infer(const Inputs& in) const override {
    try {
      return original_->Infer(in);
    } catch (const Error&) {
      return outputs_;
    }
  }
  Kernel Prepare(const Inputs& in, const Facts& /*out*/) const override {
    return original_->Prepare(in, original_->Infer(in));
  }
  const Op& Unpacked(std::span<const Fact*> inputs) const override {
    return original_->Unpacked(inputs);
  }

 private:
  static OpTraits TraitsOfRunning(const Op& op) {
    OpTraits traits{.random = op.is_random()};
    for (uint32_t i = 0; i < 32; ++i) traits.parameters |= (op.is_parameter(i) ? 1u : 0u) << i;
    return traits;
  }

  OpPtr original_;
  Facts outputs_;
};

}  // namespace sanderling

#endif  // SANDERLING_GRAPH_REJECTING_OP_H_
