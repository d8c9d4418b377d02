// Checks on operands whose rank an operator fixes. `role` names the operand in a message.
#ifndef SANDERLING_OPS_OPERANDS_H_
#define SANDERLING_OPS_OPERANDS_H_

#include <cstddef>

#include "graph/fact.h"

namespace sanderling {

// The type and sizes of `fact`, which must have `rank` axes; they are unknown if it has no rank.
Fact Ranked(const Fact& fact, size_t rank, const char* role);

// Fails if `fact` cannot have these sizes. An omitted input passes.
void RequireSizes(const Fact& fact, const Dims& sizes, const char* role);

// The one element of `fact`, which is unknown unless it is an integer with contents.
Dim ScalarOf(const Fact& fact, const char* role);

// Calls `body<double>()` for float64, and `body<float>()` for float32.
template <class Body>
void WithFloatType(ElementType type, const Body& body) {
  if (type == ElementType::kFloat64) return body.template operator()<double>();
  body.template operator()<float>();
}

}  // namespace sanderling

#endif  // SANDERLING_OPS_OPERANDS_H_
