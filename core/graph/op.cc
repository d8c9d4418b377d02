#include "graph/op.h"

#include <algorithm>

namespace sanderling {

const Fact& Inputs::operator[](size_t index) const {
  static const Fact none;
  return index < facts_.size() && facts_[index] != nullptr ? *facts_[index] : none;
}

bool Inputs::all_ranked() const {
  return std::ranges::all_of(facts_, [](const Fact* fact) {
    return fact == nullptr || fact->is_none() || fact->has_rank();
  });
}

Op::Op(std::string_view name, OpTraits traits) : name_(name), traits_(traits) {
  if (traits.is_view) traits_.selects = InputSet(0);
  if (traits.elementwise) traits_.aligned = kAllInputs;
}

Op::~Op() = default;

Cost Op::Count(const Inputs& in, const Facts& out) const { return {}; }

std::optional<Commuted> Op::Commute(const Inputs& in, const Shape& permutation) const {
  if (is_elementwise()) return Commuted();
  return std::nullopt;
}

const Op& Op::Unpacked(std::span<const Fact*> inputs) const { return *this; }

std::string ToString(const Op& op) { return std::string(op.name()) + op.attributes().text(); }

OpPtr AdoptOp(Op* op, std::initializer_list<OpAttribute> attributes) {
  OpPtr owner(static_cast<const Op*>(op));
  op->attributes_ = OpAttributes(attributes);
  return owner;
}

}  // namespace sanderling
