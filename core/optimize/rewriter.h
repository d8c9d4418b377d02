#ifndef SANDERLING_OPTIMIZE_REWRITER_H_
#define SANDERLING_OPTIMIZE_REWRITER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "optimize/folder.h"
#include "optimize/level.h"
#include "optimize/rule.h"

namespace sanderling {

// Which nodes with constant inputs a pass computes.
enum class Folding : uint8_t {
  kKeepQuantized,  // Not DequantizeLinear, which the quantised rules have yet to see.
  kWithinBudget,
  kNewNodes,  // Also whatever the pass's own rules add, at any level and of any size.
  kOnlyNewNodes,
};

// Rules that are applied together, until none fires.
struct Pass {
  Rules rules;
  Folding folding;
};

// Applies passes to one graph. At each node it first folds, then merges with an equal node, and
// then tries the rules in order. It visits nodes after those that they read, and returns only to
// those that a patch touched, so its time is linear in their number.
class Rewriter {
 public:
  Rewriter(Graph& graph, OptimizationLevel level, Folder& folder, Rewrites& rewrites);
  ~Rewriter();

  void Run(const Pass& pass);
  // Computes, at any level and of any size, the weights that follow from constants alone.
  void FoldWeights();

 private:
  // Whether anything changed.
  bool Sweep(const Pass& pass);
  bool Visit(const Node& node, const Pass& pass);
  const std::vector<const Rule*>& RulesFor(const Node& node, const Pass& pass);
  bool Fold(const Node& node, Folding folding);
  bool Fold(const Node& node, bool required);
  bool Merge(const Node& node);
  bool Apply(std::string_view rule, Patch& patch);
  void Enqueue(size_t id);

  Graph& graph_;
  OptimizationLevel level_;
  Folder& folder_;
  Rewrites& rewrites_;

  size_t first_new_id_ = 0;
  // What is left of the optional rewrites that a pass may make.
  int64_t fuel_ = 0;
  std::vector<size_t> stack_;
  std::vector<bool> queued_;
  // The rules of the pass for each operator, by its class and its name.
  std::map<std::pair<const void*, const void*>, std::vector<const Rule*>> rules_by_operator_;
  // The id of a node that had each key when it was visited.
  std::unordered_map<std::string, size_t> seen_;
};

// Calls `rewrite` with a Rewriter for `graph`, and then with one for each of its bodies.
void RewriteWithBodies(Graph& graph, OptimizationLevel level, Rewrites& rewrites,
                       FunctionRef<void(Rewriter&)> rewrite);

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_REWRITER_H_
