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

Op::Op(std::string_view name, OpTraits traits) : name_(name), traits_(traits) {}

Op::~Op() = default;

Cost Op::Count(const Inputs& in, const Facts& out) const { return {}; }

std::optional<std::string> Op::Attributes() const { return std::nullopt; }

OpPtr AdoptOp(const Op* op) { return OpPtr(op); }

}  // namespace sanderling
