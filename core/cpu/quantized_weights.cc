// A product of floats with quantised weights that folding has left as they are. Dequantising those
// at load would take four times their memory, and in a run as much time as the product.
#include "cpu/families.h"
#include "optimize/rules/block_weights.h"

namespace sanderling::cpu {

Rules QuantizedWeightRules() {
  return {
      {"block-weights", Exactness::kRounding, DequantizedProduct(),
       [](Match& m) { return OnBlockWeights(m, /*may_round=*/true); }},
      {"block-weights", Exactness::kLowering, DequantizedProduct(),
       [](Match& m) { return OnBlockWeights(m, /*may_round=*/false); }},
  };
}

}  // namespace sanderling::cpu
