// What rules ask about wires.
#ifndef SANDERLING_OPTIMIZE_QUERIES_H_
#define SANDERLING_OPTIMIZE_QUERIES_H_

#include <optional>

#include "graph/graph.h"

namespace sanderling {

bool IsConstant(Wire wire);
bool HoldsFloats(Wire wire);
bool HoldsFloat32(Wire wire);
bool HoldsIntegers(Wire wire);
bool HasOneUse(Wire wire);

// The number in every element of a constant that has any. Nothing for NaN, or for an integer that a
// double would round.
std::optional<double> SplatValue(Wire wire);

// Whether the two have one shape in every run.
bool SameShape(const Fact& a, const Fact& b);
// Whether broadcasting `operand` with `target` gives the shape of `target` in every run.
bool BroadcastsInto(const Fact& operand, const Fact& target);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_QUERIES_H_
