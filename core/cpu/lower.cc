#include "cpu/lower.h"

#include "cpu/families.h"
#include "optimize/rewriter.h"

namespace sanderling::cpu {

void Lower(Graph& graph, OptimizationLevel level, Rewrites& rewrites) {
  static const auto* const quantized = new Pass{QuantizedWeightRules(), Folding::kOnlyNewNodes};
  static const auto* const packing = [] {
    auto* pass = new Pass{PackingRules(), Folding::kOnlyNewNodes};
    for (const Rule& rule : CacheRules()) pass->rules.push_back(rule);
    return pass;
  }();
  RewriteWithBodies(graph, level, rewrites, [](Rewriter& rewriter) {
    rewriter.Run(*quantized);
    rewriter.FoldWeights();
    rewriter.Run(*packing);
  });
}

}  // namespace sanderling::cpu
