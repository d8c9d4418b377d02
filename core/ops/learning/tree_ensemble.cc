#include "ops/learning/tree_ensemble.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

// A swept tree numbers its leaves, and a swept feature its bins, in a byte.
constexpr size_t kMaxSweptLeaves = 255;
constexpr size_t kMaxSweptCuts = 255;

bool TestsOrder(SplitTest test) {
  return test != SplitTest::kEqual && test != SplitTest::kNotEqual && test != SplitTest::kMember;
}

// Comparisons that a split takes: one for an order, and two to close in on each value.
size_t ComparisonCount(const TreeDescription::Split& split) {
  return TestsOrder(split.test) ? 1 : std::max<size_t>(2 * split.values.size(), 1);
}

// Turns splits of every kind into nodes that ask whether a key is above a cut.
class Comparisons {
 public:
  // The feature and NaN's side as one number, the cut, and the node.
  using Use = std::array<int64_t, 3>;

  explicit Comparisons(std::vector<TreeNode>& nodes) : nodes_(nodes) {}

  void Add(const TreeDescription::Split& split, uint32_t if_true, uint32_t if_false) {
    feature_ = split.feature;
    bool nan_passes = split.nan_passes;
    if (split.values.empty()) return Add(INT64_MAX - 1, nan_passes, if_false, if_true);
    if (TestsOrder(split.test)) {
      const double threshold = split.values[0];
      if (std::isnan(threshold)) return Add(INT64_MAX - 1, nan_passes, if_false, if_true);
      const bool strict =
          split.test == SplitTest::kLess || split.test == SplitTest::kGreaterOrEqual;
      const int64_t cut = OrderedKey(threshold) - (strict ? 1 : 0);
      if (split.test == SplitTest::kLess || split.test == SplitTest::kLessOrEqual) {
        return Add(cut, !nan_passes, if_true, if_false);
      }
      return Add(cut, nan_passes, if_false, if_true);
    }
    if (split.test == SplitTest::kNotEqual) {
      // NaN differs from every value, so it passes whatever the model says of missing values.
      std::swap(if_true, if_false);
      nan_passes = false;
    }
    for (size_t i = 0; i < split.values.size(); ++i) {
      const auto here = static_cast<uint32_t>(nodes_.size());
      const uint32_t otherwise = i + 1 < split.values.size() ? here + 2 : if_false;
      const int64_t key = std::isnan(split.values[i]) ? INT64_MAX : OrderedKey(split.values[i]);
      Add(key - 1, nan_passes, otherwise, here + 1);
      Add(key, false, if_true, otherwise);
    }
  }

  std::vector<Use> SortedUses() && {
    std::sort(uses_.begin(), uses_.end());
    return std::move(uses_);
  }

 private:
  void Add(int64_t cut, bool nan_is_high, uint32_t low, uint32_t high) {
    uses_.push_back({2 * feature_ + (nan_is_high ? 1 : 0), cut, std::ssize(nodes_)});
    nodes_.push_back({0, 0, {low, high}});
  }

  std::vector<TreeNode>& nodes_;
  std::vector<Use> uses_;
  int64_t feature_ = 0;
};

}  // namespace

TreeEnsemble::TreeEnsemble(const TreeDescription& trees)
    : Op("TreeEnsemble"),
      leaf_count_(trees.leaf_count),
      targets_(trees.targets),
      rule_(trees.rule) {
  Require(targets_ > 0 && targets_ <= kMaxElements, "the trees cannot have {} targets", targets_);
  LayOutVotes(trees);
  LayOutSplits(trees);
  RequireAcyclic();
  if (!LayOutSweep()) {
    swept_trees_ = {};
    swept_nodes_ = {};
    swept_weights_ = {};
  }
}

void TreeEnsemble::LayOutVotes(const TreeDescription& trees) {
  first_vote_.resize(leaf_count_ + 1);
  for (const auto& vote : trees.votes) ++first_vote_[vote.leaf];
  for (size_t leaf = 0; leaf < leaf_count_; ++leaf) first_vote_[leaf + 1] += first_vote_[leaf];
  votes_.resize(trees.votes.size());
  for (size_t i = trees.votes.size(); i-- > 0;) {
    const auto& vote = trees.votes[i];
    Require(vote.target >= 0 && vote.target < targets_, "a leaf votes for target {} of {}",
            vote.target, targets_);
    votes_[--first_vote_[vote.leaf]] = {static_cast<uint32_t>(vote.target), vote.weight};
  }
}

void TreeEnsemble::LayOutSplits(const TreeDescription& trees) {
  std::vector<uint32_t> node_of_link;
  for (uint32_t leaf = 0; leaf < leaf_count_; ++leaf) {
    node_of_link.push_back(leaf);
    nodes_.push_back({0, 0, {leaf, leaf}});
  }
  auto next = static_cast<uint32_t>(leaf_count_);
  for (const auto& split : trees.splits) {
    node_of_link.push_back(next);
    next += ComparisonCount(split);
  }
  for (const size_t root : trees.roots) roots_.push_back(node_of_link[root]);

  Comparisons comparisons(nodes_);
  for (const auto& split : trees.splits) {
    Require(split.feature >= 0 && split.feature < kMaxElements, "a node tests feature {}",
            split.feature);
    comparisons.Add(split, node_of_link[split.if_true], node_of_link[split.if_false]);
  }
  int64_t current = -1;
  for (const auto& [column, cut, node] : std::move(comparisons).SortedUses()) {
    if (column != current) {
      columns_.push_back({static_cast<uint32_t>(column / 2), static_cast<uint32_t>(cuts_.size()), 0,
                          column % 2 != 0});
    }
    if (column != current || cut != cuts_.back()) {
      cuts_.push_back(cut);
      ++columns_.back().cut_count;
    }
    current = column;
    nodes_[node].column = columns_.size() - 1;
    nodes_[node].rank = columns_.back().cut_count - 1;
  }
}

void TreeEnsemble::RequireAcyclic() const {
  std::vector<uint32_t> parents(nodes_.size());
  std::vector<uint32_t> freed;
  for (const TreeNode& node : nodes_) {
    for (const uint32_t child : node.next) ++parents[child];
  }
  for (uint32_t index = leaf_count_; index < nodes_.size(); ++index) {
    if (parents[index] == 0) freed.push_back(index);
  }
  for (size_t i = 0; i < freed.size(); ++i) {
    for (const uint32_t child : nodes_[freed[i]].next) {
      if (--parents[child] == 0) freed.push_back(child);
    }
  }
  Require(freed.size() + leaf_count_ == nodes_.size(), "the nodes of a tree form a cycle");
}

bool TreeEnsemble::LayOutSweep() {
  if (!AddsVotes(rule_)) return false;
  for (const BinnedFeature& column : columns_) {
    if (column.cut_count > kMaxSweptCuts) return false;
  }
  for (const uint32_t root : roots_) {
    swept_trees_.push_back({0, 0});
    // Shared children are repeated in a sweep, which pays only while they are few.
    if (!Unfold(root, swept_weights_.size(), 0) || swept_nodes_.size() > nodes_.size())
      return false;
  }
  return true;
}

bool TreeEnsemble::Unfold(uint32_t index, size_t first_weight, size_t depth) {
  SweptTree& tree = swept_trees_.back();
  const size_t first_leaf = swept_weights_.size() - first_weight;
  if (first_leaf + depth >= kMaxSweptLeaves) return false;
  if (index < leaf_count_) {
    if (first_vote_[index + 1] - first_vote_[index] != 1) return false;
    const LeafVote& vote = votes_[first_vote_[index]];
    if (first_leaf == 0) tree.target = vote.target;
    swept_weights_.push_back(vote.weight);
    return vote.target == tree.target;
  }
  const TreeNode& node = nodes_[index];
  const size_t place = swept_nodes_.size();
  ++tree.node_count;
  swept_nodes_.push_back(
      {node.column, static_cast<uint8_t>(node.rank), static_cast<uint8_t>(first_leaf), 0});
  if (!Unfold(node.next[0], first_weight, depth + 1)) return false;
  swept_nodes_[place].low_leaves = swept_weights_.size() - first_weight - first_leaf;
  return Unfold(node.next[1], first_weight, depth);
}

Facts TreeEnsemble::Infer(const Inputs& in) const {
  const Fact x = Ranked(in[0], 2, "the input");
  if (!columns_.empty() && x.dim(1).is_integer()) {
    Require(columns_.back().feature < x.dim(1).value(),
            "the trees test feature {} but the input has only {}", columns_.back().feature,
            x.dim(1));
  }
  return {Fact(ElementType::kFloat64, {x.dim(0), targets_})};
}

Kernel TreeEnsemble::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  const Forest forest{columns_,      cuts_.data(), nodes_.data(),
                      roots_,        leaf_count_,  first_vote_.data(),
                      votes_.data(), rule_,        static_cast<size_t>(targets_),
                      swept_trees_,  swept_nodes_, swept_weights_.data()};
  return Kernel([forest](const Call& call) {
           const Tensor& x = call.input(0);
           WithFloatType(x.type(), [&]<class T>() {
             ScoreForest(forest, x.data<T>(), x.shape()[0], x.shape()[1], call.out<double>(),
                         call.scratch());
           });
         })
      .WithScratch(CheckedBytes({ThreadCount(), ForestScratchBytes(forest)}));
}

}  // namespace sanderling
