// Decision trees over binned features: each feature is compared once, and the trees read ranks.
#ifndef SANDERLING_KERNELS_LEARNING_TREE_ENSEMBLE_H_
#define SANDERLING_KERNELS_LEARNING_TREE_ENSEMBLE_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace sanderling {

// An integer that orders as `value` does, with one key for both zeros. Not for NaN.
int64_t OrderedKey(double value);

// A feature as the trees see it. Its bin is the number of cuts below its OrderedKey.
struct BinnedFeature {
  uint32_t feature;
  uint32_t first_cut;
  uint32_t cut_count;
  bool nan_is_high;  // Whether NaN takes the last bin, or the first.
};

// Goes on to `next[bin > rank]`. The leaves come first among the nodes, and lead to themselves.
struct TreeNode {
  uint32_t column;  // Among the binned features.
  uint32_t rank;
  uint32_t next[2];
};

struct LeafVote {
  uint32_t target;
  double weight;
};

// A node of a swept tree, whose leaves are numbered from low to high and whose nodes are in
// preorder. Every row starts at leaf 0, and one that stands on the first leaf below a node has
// reached that node. So rows need no branches, and sixteen pass in one vector.
struct SweptNode {
  uint32_t column;
  uint8_t rank;
  uint8_t first_leaf;
  uint8_t low_leaves;  // How many leaves a row skips if its bin is above the rank.
};

// It has one leaf more than nodes, and they all add to one target, as boosting makes them.
struct SweptTree {
  uint32_t node_count;
  uint32_t target;
};

enum class VoteRule : uint8_t { kAverage, kSum, kMin, kMax };

constexpr bool AddsVotes(VoteRule rule) {
  return rule == VoteRule::kAverage || rule == VoteRule::kSum;
}

struct Forest {
  std::span<const BinnedFeature> columns;
  const int64_t* cuts;
  const TreeNode* nodes;
  std::span<const uint32_t> roots;
  size_t leaf_count;
  const uint32_t* first_vote;  // Of each leaf, and then the number of votes.
  const LeafVote* votes;
  VoteRule rule;
  size_t targets;

  // The same trees again, one after another, or none if they cannot all be swept.
  std::span<const SweptTree> swept_trees;
  std::span<const SweptNode> swept_nodes;
  const double* swept_weights;
};

// For one thread.
size_t ForestScratchBytes(const Forest& forest);

// Fills `scores` [rows, targets] from `x` [rows, features]. A target without votes scores 0.
template <class T>
void ScoreForest(const Forest& forest, const T* x, size_t rows, size_t features, double* scores,
                 std::byte* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_LEARNING_TREE_ENSEMBLE_H_
