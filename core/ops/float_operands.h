#ifndef SANDERLING_OPS_FLOAT_OPERANDS_H_
#define SANDERLING_OPS_FLOAT_OPERANDS_H_

#include "base/error.h"
#include "graph/fact.h"

namespace sanderling {

// For the operators that compute in float32 and float64 alone.
inline void RequireWideFloat(const Fact& operand) {
  const ElementType type = operand.type();
  Require(type == ElementType::kFloat32 || type == ElementType::kFloat64,
          "the operand is {}, but must be a float", type);
}

}  // namespace sanderling

#endif  // SANDERLING_OPS_FLOAT_OPERANDS_H_
