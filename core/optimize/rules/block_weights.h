// A product whose weights are dequantised may read them as they are.
#ifndef SANDERLING_OPTIMIZE_RULES_BLOCK_WEIGHTS_H_
#define SANDERLING_OPTIMIZE_RULES_BLOCK_WEIGHTS_H_

#include "optimize/pattern.h"

namespace sanderling {

// A MatMul of a DequantizeLinear of constants.
Pattern DequantizedProduct();

// The BlockMatMul for a match of that pattern, or null. Unless it `may_round`, it gives the same
// bits.
Wire OnBlockWeights(Match& m, bool may_round);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_RULES_BLOCK_WEIGHTS_H_
