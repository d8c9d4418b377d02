#include "optimize/rewriter.h"

#include <algorithm>
#include <utility>

#include "optimize/invariants.h"
#include "optimize/node_key.h"
#include "optimize/queries.h"

namespace sanderling {
namespace {

// A patch can complete a pattern whose root it does not touch, and only another sweep finds that.
// Such finds rarely lead to more.
constexpr int kMaxSweeps = 3;

// No family rewrites a node nearly this often. It ends a pass whose rules would undo each other.
constexpr int64_t kFuelPerNode = 64;

std::string KeyOf(const Node& node) {
  return NodeKey(node, [](const Buffer& buffer) { return buffer.serial(); });
}

void Descend(Graph& graph, OptimizationLevel level, Folder& folder, Rewrites& rewrites,
             FunctionRef<void(Rewriter&)> rewrite) {
  folder.Credit(graph);
  Rewriter rewriter(graph, level, folder, rewrites);
  rewrite(rewriter);
  // Bodies come last, so that a branch is either inlined as it was imported or not at all.
  for (const Node* node : graph.Sorted()) {
    for (size_t i = 0; i < node->bodies.size(); ++i) {
      PassConstantStates(*node, graph.body(*node, i));
      Descend(graph.body(*node, i), level, folder, rewrites, rewrite);
    }
  }
}

}  // namespace

void RewriteWithBodies(Graph& graph, OptimizationLevel level, Rewrites& rewrites,
                       FunctionRef<void(Rewriter&)> rewrite) {
  Folder folder;
  Descend(graph, level, folder, rewrites, rewrite);
}

Rewriter::Rewriter(Graph& graph, OptimizationLevel level, Folder& folder, Rewrites& rewrites)
    : graph_(graph), level_(level), folder_(folder), rewrites_(rewrites) {}

Rewriter::~Rewriter() = default;

void Rewriter::Run(const Pass& pass) {
  rules_by_operator_.clear();
  first_new_id_ = graph_.id_limit();
  fuel_ = kFuelPerNode * static_cast<int64_t>(first_new_id_ + 1);
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    if (!Sweep(pass)) break;
  }
}

void Rewriter::FoldWeights() {
  for (const size_t id : NodesBehindWeights(graph_)) {
    if (const Node* node = graph_.Find(id)) Fold(*node, /*required=*/true);
  }
}

bool Rewriter::Sweep(const Pass& pass) {
  const std::vector<const Node*> sorted = graph_.Sorted();
  for (size_t i = sorted.size(); i-- > 0;) Enqueue(sorted[i]->id);
  seen_.clear();
  bool changed = false;
  while (!stack_.empty()) {
    const size_t id = stack_.back();
    stack_.pop_back();
    queued_[id] = false;
    const Node* node = graph_.Find(id);
    if (node != nullptr && Visit(*node, pass)) changed = true;
  }
  return changed;
}

bool Rewriter::Visit(const Node& node, const Pass& pass) {
  if (Fold(node, pass.folding)) return true;
  const OptimizationLevel level = fuel_ > 0 ? level_ : OptimizationLevel::kDisabled;
  if (level != OptimizationLevel::kDisabled && Merge(node)) return true;
  return std::ranges::any_of(RulesFor(node, pass), [&](const Rule* rule) {
    return static_cast<int>(rule->exactness()) <= static_cast<int>(level) &&
           rule->Propose(graph_, node, [&](Patch& patch) { return Apply(rule->name(), patch); });
  });
}

const std::vector<const Rule*>& Rewriter::RulesFor(const Node& node, const Pass& pass) {
  const Op& op = *node.op;
  auto [entry, is_new] = rules_by_operator_.try_emplace({&typeid(op), op.name().data()});
  if (is_new) {
    for (const Rule& rule : pass.rules) {
      if (rule.Concerns(node)) entry->second.push_back(&rule);
    }
  }
  return entry->second;
}

bool Rewriter::Fold(const Node& node, Folding folding) {
  const bool is_new = node.id >= first_new_id_;
  if (is_new && (folding == Folding::kNewNodes || folding == Folding::kOnlyNewNodes)) {
    return Fold(node, /*required=*/true);
  }
  if (level_ == OptimizationLevel::kDisabled || folding == Folding::kOnlyNewNodes ||
      (folding == Folding::kKeepQuantized && node.op->dequantizes())) {
    return false;
  }
  return Fold(node, /*required=*/false);
}

bool Rewriter::Fold(const Node& node, bool required) {
  Patch patch;
  return Succeeds([&] { folder_.Fold(node, required, patch); }) && !patch.empty() &&
         Apply("fold-constants", patch);
}

bool Rewriter::Merge(const Node& node) {
  const auto is_private = [](Wire in) { return in != nullptr && !IsConstant(in) && HasOneUse(in); };
  if (std::ranges::any_of(node.inputs, is_private)) return false;
  const std::string key = KeyOf(node);
  if (key.empty()) return false;
  size_t& twin_id = seen_.try_emplace(key, node.id).first->second;
  if (twin_id == node.id) return false;
  // The twin may have gone since, or had its inputs replaced.
  const Node* twin = graph_.Find(twin_id);
  if (twin == nullptr || KeyOf(*twin) != key) {
    twin_id = node.id;
    return false;
  }
  Patch patch;
  for (size_t i = 0; i < node.outputs.size(); ++i) patch.Replace(node.outputs[i], twin->outputs[i]);
  return Apply("merge-equal-nodes", patch);
}

bool Rewriter::Apply(std::string_view rule, Patch& patch) {
  std::vector<size_t> touched;
  const size_t first_added = graph_.id_limit();
  if (!graph_.Apply(std::move(patch), touched)) return false;
  ++rewrites_[rule];
  --fuel_;
  // The new nodes come first and in order, so a weight is packed, and freed, before the next is.
  for (const size_t id : touched) {
    if (id < first_added) Enqueue(id);
  }
  for (size_t id = graph_.id_limit(); id-- > first_added;) Enqueue(id);
  return true;
}

void Rewriter::Enqueue(size_t id) {
  queued_.resize(graph_.id_limit());
  if (queued_[id]) return;
  queued_[id] = true;
  stack_.push_back(id);
}

}  // namespace sanderling
