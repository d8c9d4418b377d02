#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx/import/learning/predictions.h"
#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/learning/tree_ensemble.h"

namespace sanderling {
namespace {

// These three are listed by the numbers that ONNX's TreeEnsemble gives them.
constexpr std::pair<std::string_view, SplitTest> kModes[] = {
    {"BRANCH_LEQ", SplitTest::kLessOrEqual},    {"BRANCH_LT", SplitTest::kLess},
    {"BRANCH_GTE", SplitTest::kGreaterOrEqual}, {"BRANCH_GT", SplitTest::kGreater},
    {"BRANCH_EQ", SplitTest::kEqual},           {"BRANCH_NEQ", SplitTest::kNotEqual},
    {"BRANCH_MEMBER", SplitTest::kMember}};
constexpr std::pair<const char*, VoteRule> kVoteRules[] = {{"AVERAGE", VoteRule::kAverage},
                                                           {"SUM", VoteRule::kSum},
                                                           {"MIN", VoteRule::kMin},
                                                           {"MAX", VoteRule::kMax}};
constexpr PostTransform kTransforms[] = {PostTransform::kNone, PostTransform::kSoftmax,
                                         PostTransform::kLogistic, PostTransform::kSoftmaxZero,
                                         PostTransform::kProbit};

constexpr std::string_view kNanPasses = "nodes_missing_value_tracks_true";

void RequireLength(std::string_view name, size_t length, size_t expected) {
  Require(length == expected, "{} must have {} entries, not {}", name, expected, length);
}

Ints IntColumn(const SourceNode& node, std::string_view name, size_t length) {
  Ints column = node.IntList(name);
  if (column.empty() && name == kNanPasses) column.resize(length);
  RequireLength(name, column.size(), length);
  return column;
}

// The attribute or its form as a tensor, in float64; empty if there is neither.
Tensor RealList(const SourceNode& node, const std::string& name) {
  for (const std::string& form : {name + "_as_tensor", name}) {
    if (node.Has(form)) return Convert(node.TensorValue(form), ElementType::kFloat64);
  }
  return Tensor(ElementType::kFloat64, {0});
}

Tensor RealColumn(const SourceNode& node, const std::string& name, size_t length) {
  Tensor column = RealList(node, name);
  RequireLength(name, column.count(), length);
  return column;
}

Wire Score(const SourceNode& node, const TreeDescription& trees) {
  const ElementType type = node.input(0)->fact.type();
  const Wire rows = FeatureRows(node, IsFloat(type) ? type : ElementType::kFloat64);
  return node.builder().Add<TreeEnsemble>({rows}, trees);
}

// The trees of the first two operators, where a node is named by its tree and a number in it.
class NumberedTrees {
 public:
  // `prefix` starts the names of the attributes of the votes.
  NumberedTrees(const SourceNode& node, const std::string& prefix) {
    ReadNodes(node);
    const Ints tree_ids = node.IntList(prefix + "_treeids");
    const Ints node_ids = IntColumn(node, prefix + "_nodeids", tree_ids.size());
    const Ints targets = IntColumn(node, prefix + "_ids", tree_ids.size());
    const Tensor weights = RealColumn(node, prefix + "_weights", tree_ids.size());
    for (size_t i = 0; i < tree_ids.size(); ++i) {
      const size_t link = Find(tree_ids[i], node_ids[i]);
      // Old converters also gave weights to inner nodes, where they have no effect.
      if (link >= trees_.leaf_count) continue;
      trees_.votes.push_back({link, targets[i], weights.data<double>()[i]});
    }
  }

  TreeDescription& trees() { return trees_; }

 private:
  void ReadNodes(const SourceNode& node) {
    const std::vector<std::string> modes = node.StringList("nodes_modes");
    const size_t count = modes.size();
    const Ints tree_ids = IntColumn(node, "nodes_treeids", count);
    const Ints node_ids = IntColumn(node, "nodes_nodeids", count);
    const Ints features = IntColumn(node, "nodes_featureids", count);
    const Ints if_true = IntColumn(node, "nodes_truenodeids", count);
    const Ints if_false = IntColumn(node, "nodes_falsenodeids", count);
    const Ints nan_passes = IntColumn(node, kNanPasses, count);
    thresholds_ = RealColumn(node, "nodes_values", count);

    trees_.leaf_count = std::ranges::count(modes, "LEAF");
    size_t next_leaf = 0;
    size_t next_split = trees_.leaf_count;
    for (size_t i = 0; i < count; ++i) {
      const size_t link = modes[i] == "LEAF" ? next_leaf++ : next_split++;
      links_.push_back({tree_ids[i], node_ids[i], static_cast<int64_t>(link)});
    }
    std::sort(links_.begin(), links_.end());

    std::vector<uint8_t> has_parent(count);
    for (size_t i = 0; i < count; ++i) {
      if (modes[i] == "LEAF") continue;
      const auto* mode =
          std::ranges::find(kModes, modes[i], &std::pair<std::string_view, SplitTest>::first);
      Require(mode != std::end(kModes), "there is no mode \"{}\"", modes[i]);
      trees_.splits.push_back({mode->second, nan_passes[i] != 0, features[i],
                               thresholds_.span<double>().subspan(i, 1),
                               Find(tree_ids[i], if_true[i]), Find(tree_ids[i], if_false[i])});
      has_parent[trees_.splits.back().if_true] = has_parent[trees_.splits.back().if_false] = 1;
    }
    FindRoots(has_parent);
  }

  // A tree starts at its first node without a parent. Pruning may leave others that nothing
  // reaches.
  void FindRoots(const std::vector<uint8_t>& has_parent) {
    const int64_t* rooted_tree = nullptr;
    for (const auto& [tree, id, link] : links_) {
      if (has_parent[link] != 0 || (rooted_tree != nullptr && *rooted_tree == tree)) continue;
      trees_.roots.push_back(link);
      rooted_tree = &tree;
    }
  }

  size_t Find(int64_t tree, int64_t id) const {
    const auto found = std::lower_bound(links_.begin(), links_.end(), Link{tree, id, 0});
    Require(found != links_.end() && (*found)[0] == tree && (*found)[1] == id,
            "tree {} has no node {}", tree, id);
    return (*found)[2];
  }

  // The tree, the number, and the link in `trees_`.
  using Link = std::array<int64_t, 3>;

  std::vector<Link> links_;
  Tensor thresholds_;
  TreeDescription trees_;
};

Wire WithBase(Builder& builder, Wire scores, const Tensor& base) {
  if (base.count() == 0) return scores;
  const int64_t targets = scores->fact.dim(1).value();
  if (base.count() > 1) RequireLength("base_values", base.count(), targets);
  return Apply(builder, BinaryKind::kAdd, scores,
               builder.Constant(base.Reshaped({static_cast<int64_t>(base.count())})));
}

Wires ImportRegressor(const SourceNode& node) {
  NumberedTrees numbered(node, "target");
  TreeDescription& trees = numbered.trees();
  trees.targets = node.Int("n_targets", 1);
  trees.rule = node.Meaning("aggregate_function", kVoteRules);
  return {FinalScores(node,
                      WithBase(node.builder(), Score(node, trees), RealList(node, "base_values")))};
}

Wires ImportClassifier(const SourceNode& node) {
  Builder& builder = node.builder();
  NumberedTrees numbered(node, "class");
  TreeDescription& trees = numbered.trees();
  trees.targets = ClassLabels(node).shape()[0];
  Tensor base = RealList(node, "base_values");

  // Of two classes converters score only the second, whichever they name: as a probability if no
  // weight is negative, and else as a margin.
  const bool scores_one =
      trees.targets == 2 && std::ranges::all_of(trees.votes, [&](const auto& vote) {
        return vote.target == trees.votes[0].target;
      });
  const PostTransform transform = ReadPostTransform(node);
  bool is_probability = transform == PostTransform::kNone || transform == PostTransform::kProbit;
  if (scores_one) {
    trees.targets = 1;
    for (auto& vote : trees.votes) {
      vote.target = 0;
      is_probability &= vote.weight >= 0;
    }
    if (base.count() == 2) base = Tensor::Scalar(base.NumberAt(1));
  }
  Wire scores = WithBase(builder, Score(node, trees), base);
  if (scores_one) scores = BothClasses(builder, scores, is_probability ? 1 : 0);
  // Rounding first keeps a tie a tie, such as half of a forest's votes.
  scores = CastTo(builder, scores, ElementType::kFloat32);
  return Classification(node, BestClass(builder, scores), scores);
}

size_t Enumerated(std::string_view name, int64_t value, int64_t last) {
  Require(value >= 0 && value <= last, "{} must be from 0 to {}, not {}", name, last, value);
  return value;
}

std::vector<size_t> ReadLinks(const SourceNode& node, const std::string& side, size_t splits,
                              size_t leaves) {
  const std::string name = Format("nodes_{}nodeids", side);
  const Ints ids = IntColumn(node, name, splits);
  const Ints is_leaf = IntColumn(node, Format("nodes_{}leafs", side), splits);
  std::vector<size_t> links;
  for (size_t i = 0; i < splits; ++i) {
    const auto limit = static_cast<int64_t>(is_leaf[i] != 0 ? leaves : splits);
    links.push_back(Enumerated(name, ids[i], limit - 1) + (is_leaf[i] != 0 ? 0 : leaves));
  }
  return links;
}

Wires ImportEnsemble(const SourceNode& node) {
  const Ints targets = node.IntList("leaf_targetids");
  const Tensor weights = RealColumn(node, "leaf_weights", targets.size());
  TreeDescription trees{.leaf_count = targets.size()};
  trees.targets = node.Int("n_targets", 1);
  trees.rule =
      kVoteRules[Enumerated("aggregate_function", node.Int("aggregate_function"), 3)].second;
  for (size_t leaf = 0; leaf < targets.size(); ++leaf) {
    trees.votes.push_back({leaf, targets[leaf], weights.data<double>()[leaf]});
  }

  const Ints modes = node.TensorValue("nodes_modes").ToInts();
  const size_t count = modes.size();
  const Ints features = IntColumn(node, "nodes_featureids", count);
  const Ints nan_passes = IntColumn(node, kNanPasses, count);
  const std::vector<size_t> if_true = ReadLinks(node, "true", count, targets.size());
  const std::vector<size_t> if_false = ReadLinks(node, "false", count, targets.size());
  const Tensor thresholds = RealColumn(node, "nodes_splits", count);
  const Tensor all_members = RealList(node, "membership_values");
  std::span<const double> members = all_members.span<double>();
  for (size_t i = 0; i < count; ++i) {
    const SplitTest test = kModes[Enumerated("nodes_modes", modes[i], 6)].second;
    std::span<const double> values = thresholds.span<double>().subspan(i, 1);
    if (test == SplitTest::kMember) {
      Require(!members.empty(), "membership_values has too few sets");
      values = {members.begin(),
                std::ranges::find_if(members, [](double x) { return std::isnan(x); })};
      members = members.subspan(std::min(values.size() + 1, members.size()));
    }
    trees.splits.push_back(
        {test, nan_passes[i] != 0, features[i], values, if_true[i], if_false[i]});
  }
  for (const int64_t root : node.IntList("tree_roots")) {
    trees.roots.push_back(Enumerated("tree_roots", root, std::ssize(modes) - 1) + targets.size());
  }
  const size_t transform = Enumerated("post_transform", node.Int("post_transform"), 4);
  const Wire scores = CastTo(node.builder(), Score(node, trees), node.input(0)->fact.type());
  return {Transformed(node.builder(), scores, kTransforms[transform])};
}

constexpr ImportRow kRows[] = {
    {"ai.onnx.ml.TreeEnsemble", ImportEnsemble, kWidenFloats},
    {"ai.onnx.ml.TreeEnsembleClassifier", ImportClassifier},
    {"ai.onnx.ml.TreeEnsembleRegressor", ImportRegressor},
};

}  // namespace

ImportRows TreesImports() { return kRows; }

}  // namespace sanderling
