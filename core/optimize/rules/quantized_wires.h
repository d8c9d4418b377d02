// What the rules for quantised graphs ask about wires.
#ifndef SANDERLING_OPTIMIZE_RULES_QUANTIZED_WIRES_H_
#define SANDERLING_OPTIMIZE_RULES_QUANTIZED_WIRES_H_

#include <cmath>
#include <optional>

#include "graph/graph.h"
#include "kernels/integer/byte_maps.h"

namespace sanderling {

// Each gives the coding of the bytes, if `wire` is made by that operator from or to int8 or uint8,
// with one constant zero point and one constant, positive scale that is far from overflowing.
std::optional<ByteCoding> DequantizedFrom(Wire wire);
std::optional<ByteCoding> QuantizedTo(Wire wire);

// A wire, as `source` clamped to [min, max].
struct Clamped {
  Wire source;
  float min = -INFINITY;
  float max = INFINITY;

  bool clamps() const { return min != -INFINITY || max != INFINITY; }
};

// Looks through a Relu or a Clip that nothing else needs.
Clamped WithoutClamp(Wire wire);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_RULES_QUANTIZED_WIRES_H_
