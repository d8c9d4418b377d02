#ifndef SANDERLING_OPS_LEARNING_TREE_ENSEMBLE_H_
#define SANDERLING_OPS_LEARNING_TREE_ENSEMBLE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/op.h"
#include "kernels/learning/tree_ensemble.h"

namespace sanderling {

// Numbered as in ONNX's TreeEnsemble.
enum class SplitTest : uint8_t {
  kLessOrEqual,
  kLess,
  kGreaterOrEqual,
  kGreater,
  kEqual,
  kNotEqual,
  kMember,
};

// Trees as a model states them. A link below `leaf_count` is that leaf, and any other is split
// `link - leaf_count`. Splits may share their children.
struct TreeDescription {
  struct Split {
    SplitTest test;
    bool nan_passes;
    int64_t feature;
    std::span<const double> values;  // The threshold, or the members.
    size_t if_true;
    size_t if_false;
  };
  struct Vote {
    size_t leaf;
    int64_t target;
    double weight;
  };

  size_t leaf_count = 0;
  std::vector<Split> splits{};
  std::vector<size_t> roots{};
  std::vector<Vote> votes{};
  int64_t targets = 0;
  VoteRule rule = VoteRule::kSum;
};

// From float32 or float64 [rows, features] to float64 [rows, targets].
class TreeEnsemble final : public Op {
 public:
  // The links must be in range. Fails on a cycle, and on a feature or target that is not.
  explicit TreeEnsemble(const TreeDescription& trees);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  void LayOutVotes(const TreeDescription& trees);
  void LayOutSplits(const TreeDescription& trees);
  void RequireAcyclic() const;
  bool LayOutSweep();
  bool Unfold(uint32_t index, size_t first_weight, size_t depth);

  size_t leaf_count_;
  int64_t targets_;
  VoteRule rule_;
  std::vector<BinnedFeature> columns_;
  Ints cuts_;
  std::vector<TreeNode> nodes_;
  std::vector<uint32_t> roots_;
  std::vector<uint32_t> first_vote_;
  std::vector<LeafVote> votes_;
  std::vector<SweptTree> swept_trees_;
  std::vector<SweptNode> swept_nodes_;
  std::vector<double> swept_weights_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_LEARNING_TREE_ENSEMBLE_H_
