#include "optimize/optimize.h"

#include <array>
#include <vector>

#include "optimize/rewriter.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using Family = Rules (*)();

struct PassRow {
  Folding folding;
  std::array<Family, 6> families;
};

// Every pass starts with these, since any rewrite may leave a Reshape or a Transpose to spare.
constexpr Family kTidying[] = {ShapeRules, MovementRules};

constexpr PassRow kPasses[] = {
    // Clean-up. It leaves arithmetic in the canonical forms that the fusions expect.
    {Folding::kKeepQuantized,
     {NibbleRules, BranchRules, CastRules, AlgebraRules, ShiftRules, SparseMergeRules}},
    // Functions that exporters spell out, while their parts are still in ONNX's layout.
    {Folding::kKeepQuantized,
     {ActivationRules, NormalizationRules, AttentionRules, BlockWeightRules}},
    // Quantised operators, from the float ones between DequantizeLinear and QuantizeLinear.
    {Folding::kKeepQuantized, {ByteRules, QuantizedProductRules, RescalingRules}},
    // Layout: Transposes are pushed through the graph and cancel.
    {Folding::kWithinBudget, {LayoutRules}},
    // What shows only now: constants per channel, and functions that a Transpose had cut in two.
    {Folding::kNewNodes,
     {ProductRules, RescalingRules, NormalizationRules, AttentionRules, RowRules}},
    // Once the weights have their final values, since it reads them all.
    {Folding::kNewNodes, {DeadChannelRules}},
    // Epilogues, which can reach their operators only once the Transposes are gone.
    {Folding::kNewNodes, {EpilogueRules}},
    // Element-wise chains, from what no epilogue took.
    {Folding::kNewNodes, {ChainRules}},
};

std::vector<Pass> MakePasses() {
  std::vector<Pass> passes;
  for (const PassRow& row : kPasses) {
    Rules& rules = passes.emplace_back(Rules(), row.folding).rules;
    const auto add = [&](Family family) {
      if (family == nullptr) return;
      for (const Rule& rule : family()) rules.push_back(rule);
    };
    for (const Family family : kTidying) add(family);
    for (const Family family : row.families) add(family);
  }
  return passes;
}

}  // namespace

void Optimize(Graph& graph, OptimizationLevel level, Rewrites& rewrites) {
  static const auto* const passes = new std::vector<Pass>(MakePasses());
  RewriteWithBodies(graph, level, rewrites, [](Rewriter& rewriter) {
    for (const Pass& pass : *passes) rewriter.Run(pass);
  });
}

}  // namespace sanderling
