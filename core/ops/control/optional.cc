#include "ops/control/optional.h"

namespace sanderling {

EmptyOptional::EmptyOptional(const Fact& contents) : Op("Optional"), fact_(contents.AsOptional()) {}

Facts EmptyOptional::Infer(const Inputs& in) const { return {fact_}; }

Kernel EmptyOptional::Prepare(const Inputs& in, const Facts& out) const {
  return [](const Call& call) { call.Set(0, Value()); };
}

OptionalHasElement::OptionalHasElement() : Op("OptionalHasElement") {}

Facts OptionalHasElement::Infer(const Inputs& in) const {
  if (in[0].is_optional()) return {Fact(ElementType::kBool, {})};
  return {Fact::Constant(Tensor::Scalar(in.has(0)))};
}

// When a plan is made it is known whether the optional is empty, so Infer has made a constant.
Kernel OptionalHasElement::Prepare(const Inputs& in, const Facts& out) const { return {}; }

OptionalGetElement::OptionalGetElement() : Op("OptionalGetElement") {}

Facts OptionalGetElement::Infer(const Inputs& in) const {
  Require(in.has(0), "the optional is empty");
  return {in[0].AsOptional(false)};
}

Kernel OptionalGetElement::Prepare(const Inputs& in, const Facts& out) const {
  if (in[0].is_tensor()) return Kernel::View();
  return [](const Call& call) { call.Set(0, call.value(0)); };
}

}  // namespace sanderling
