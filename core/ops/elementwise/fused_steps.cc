#include "ops/elementwise/fused_steps.h"

namespace sanderling {
namespace {

// The columns of an epilogue are the channels.
OpTraits WithChannelsLast(OpTraits traits) {
  traits.channels_last = true;
  return traits;
}

}  // namespace

FusingOp::FusingOp(std::string_view name, size_t own_inputs, OpTraits traits)
    : Op(name, WithChannelsLast(traits)), own_inputs_(own_inputs) {}

bool FusingOp::has_fused() const {
  const Epilogue none;
  return fused_.step_count > 0 || fused_.min != none.min || fused_.max != none.max;
}

OpPtr FusingOp::WithFused(const Epilogue& fused) const {
  FusingOp* copy = Clone();
  copy->fused_ = fused;
  if (!own_attributes_) copy->own_attributes_ = attributes();
  return AdoptOp(copy, {copy->own_attributes_, fused.min, fused.max,
                        std::span(fused.steps).first(fused.step_count)});
}

std::optional<size_t> FusingOp::OutputChannelAxis(const Fact& /*weights*/) const {
  return std::nullopt;
}

Epilogue FusingOp::BindEpilogue(const Call& call) const {
  Epilogue epilogue = fused_;
  const Shape& shape = call.output(0).shape();
  epilogue.columns = shape.empty() ? 1 : shape.back();
  size_t input = own_inputs_;
  for (EpilogueStep& step : std::span(epilogue.steps).first(epilogue.step_count)) {
    if (step.form != EpilogueStep::Form::kUnary) step.operand = call.in<float>(input++);
  }
  return epilogue;
}

}  // namespace sanderling
