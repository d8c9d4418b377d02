// Element-wise work that an operator does on its float32 result, in place of nodes that followed.
#ifndef SANDERLING_OPS_ELEMENTWISE_FUSED_STEPS_H_
#define SANDERLING_OPS_ELEMENTWISE_FUSED_STEPS_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "graph/op.h"
#include "kernels/elementwise/epilogue.h"

namespace sanderling {

// An operator whose kernel applies an Epilogue to output 0. The operands of the binary steps are
// inputs of the node, in order, after the operator's own. Only a float32 result is given steps.
class FusingOp : public Op {
 public:
  // `own_inputs` counts the optional ones too.
  FusingOp(std::string_view name, size_t own_inputs, OpTraits traits = {});

  size_t own_inputs() const { return own_inputs_; }
  // The clamp and the steps, without operands.
  const Epilogue& fused() const { return fused_; }
  bool has_fused() const;

  // This operator with another epilogue.
  OpPtr WithFused(const Epilogue& fused) const;

  // For an affine operator: the axis of `weights` that runs over all its output channels, if one
  // does.
  virtual std::optional<size_t> OutputChannelAxis(const Fact& weights) const;

  // The epilogue with the operands of `call`. Its columns are the last axis of output 0.
  Epilogue BindEpilogue(const Call& call) const;

 private:
  // `return new Derived(*this);`
  virtual FusingOp* Clone() const = 0;

  size_t own_inputs_;
  Epilogue fused_;
  // Those that it was made with, once WithFused has added to them.
  std::optional<OpAttributes> own_attributes_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_ELEMENTWISE_FUSED_STEPS_H_
