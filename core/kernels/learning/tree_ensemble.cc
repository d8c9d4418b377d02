#include "kernels/learning/tree_ensemble.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

namespace sanderling {
namespace {

// Four vectors of bytes: enough independent chains to hide the latency of a swept node.
constexpr size_t kBlockVectors = 4;
constexpr size_t kBlockRows = 16 * kBlockVectors;

// Trees that one row walks at once, so that their loads overlap.
constexpr size_t kWalkers = 4;

// A row's walk of about eight levels costs as much as sweeping four nodes for a whole block.
constexpr size_t kSweptNodesPerRow = 4;

// A search without branches, since the data would defeat their prediction.
HWY_INLINE uint32_t BinOf(double value, const BinnedFeature& column, const int64_t* cuts) {
  if (std::isnan(value)) return column.nan_is_high ? column.cut_count : 0;
  const int64_t key = OrderedKey(value);
  uint32_t below = 0;
  for (uint32_t span = column.cut_count; span > 1; span -= span / 2) {
    const uint32_t middle = below + span / 2;
    below = cuts[middle - 1] < key ? middle : below;
  }
  return below + (cuts[below] < key ? 1 : 0);
}

// `bins` is [columns, kBlockRows].
template <class T, class Bin>
void BinBlock(const Forest& forest, const T* x, size_t rows, size_t features, Bin* bins) {
  for (const BinnedFeature column : forest.columns) {
    const int64_t* cuts = forest.cuts + column.first_cut;
    for (size_t row = 0; row < rows; ++row) {
      bins[row] = static_cast<Bin>(BinOf(x[row * features + column.feature], column, cuts));
    }
    bins += kBlockRows;
  }
}

// `sums` is [targets, kBlockRows].
void Sweep(const Forest& forest, const uint8_t* bins, size_t rows, double* sums) {
  const hn::Full128<uint8_t> bytes;
  const SweptNode* node = forest.swept_nodes.data();
  const double* weights = forest.swept_weights;
  for (const SweptTree tree : forest.swept_trees) {
    hn::Vec128<uint8_t> leaves[kBlockVectors];
    for (auto& leaf : leaves) leaf = hn::Zero(bytes);
    for (const SweptNode* end = node + tree.node_count; node != end; ++node) {
      const uint8_t* column = bins + node->column * kBlockRows;
      const auto rank = hn::Set(bytes, node->rank);
      const auto first_leaf = hn::Set(bytes, node->first_leaf);
      const auto low_leaves = hn::Set(bytes, node->low_leaves);
      for (size_t i = 0; i < kBlockVectors; ++i) {
        const auto above = hn::SaturatedSub(hn::LoadU(bytes, column + 16 * i), rank);
        const auto skip = hn::IfThenZeroElse(hn::Eq(above, hn::Zero(bytes)), low_leaves);
        leaves[i] = hn::Add(leaves[i], hn::IfThenElseZero(hn::Eq(leaves[i], first_leaf), skip));
      }
    }
    uint8_t reached[kBlockRows];
    for (size_t i = 0; i < kBlockVectors; ++i) hn::StoreU(leaves[i], bytes, reached + 16 * i);
    double* sum = sums + tree.target * kBlockRows;
    for (size_t row = 0; row < rows; row += 8) {
      for (size_t i = row; i < row + 8; ++i) sum[i] += weights[reached[i]];
    }
    weights += tree.node_count + 1;
  }
}

HWY_INLINE void CastVotes(const Forest& forest, uint32_t leaf, double* sums) {
  const LeafVote* end = forest.votes + forest.first_vote[leaf + 1];
  for (const LeafVote* vote = forest.votes + forest.first_vote[leaf]; vote != end; ++vote) {
    double& sum = sums[vote->target * kBlockRows];
    if (AddsVotes(forest.rule)) {
      sum += vote->weight;
    } else if (!(forest.rule == VoteRule::kMin ? sum <= vote->weight : sum >= vote->weight)) {
      sum = vote->weight;
    }
  }
}

void Walk(const Forest& forest, const uint32_t* bins, size_t rows, double* sums) {
  const size_t trees = forest.roots.size();
  const TreeNode* nodes = forest.nodes;
  for (size_t first = 0; first < trees; first += kWalkers) {
    const size_t walkers = std::min(kWalkers, trees - first);
    for (size_t row = 0; row < rows; ++row) {
      uint32_t at[kWalkers];
      for (size_t i = 0; i < kWalkers; ++i) at[i] = i < walkers ? forest.roots[first + i] : 0;
      while (std::max(std::max(at[0], at[1]), std::max(at[2], at[3])) >= forest.leaf_count) {
        for (uint32_t& index : at) {
          const TreeNode& node = nodes[index];
          index = node.next[bins[node.column * kBlockRows + row] > node.rank ? 1 : 0];
        }
      }
      for (size_t i = 0; i < walkers; ++i) CastVotes(forest, at[i], sums + row);
    }
  }
}

// Both ways add the trees in the same order, so a row's score does not depend on its batch.
template <class T>
void ScoreBlock(const Forest& forest, const T* x, size_t rows, size_t features, double* scores,
                std::byte* scratch) {
  const bool adds = AddsVotes(forest.rule);
  auto* sums = reinterpret_cast<double*>(scratch);
  auto* bins = reinterpret_cast<uint8_t*>(sums + forest.targets * kBlockRows);
  std::fill_n(sums, forest.targets * kBlockRows,
              adds ? 0 : std::numeric_limits<double>::quiet_NaN());
  if (rows * kSweptNodesPerRow * forest.swept_trees.size() > forest.swept_nodes.size()) {
    BinBlock(forest, x, rows, features, bins);
    Sweep(forest, bins, rows, sums);
  } else {
    BinBlock(forest, x, rows, features, reinterpret_cast<uint32_t*>(bins));
    Walk(forest, reinterpret_cast<const uint32_t*>(bins), rows, sums);
  }
  const size_t voters = forest.rule == VoteRule::kAverage ? forest.roots.size() : 1;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t target = 0; target < forest.targets; ++target) {
      const double sum = sums[target * kBlockRows + row];
      *scores++ = !adds && std::isnan(sum) ? 0 : voters > 1 ? sum / voters : sum;
    }
  }
}

}  // namespace

int64_t OrderedKey(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  return bits < 0 ? -(bits & INT64_MAX) : bits;
}

size_t ForestScratchBytes(const Forest& forest) {
  return CheckedBytes({kBlockRows, uint64_t{forest.targets} * sizeof(double) +
                                       uint64_t{forest.columns.size()} * sizeof(uint32_t)});
}

template <class T>
void ScoreForest(const Forest& forest, const T* x, size_t rows, size_t features, double* scores,
                 std::byte* scratch) {
  const size_t scratch_bytes = ForestScratchBytes(forest);
  // A tree costs a row about as much as sixteen multiply-adds at the least.
  ParallelFor(CeilDivide(rows, kBlockRows), forest.roots.size() * kBlockRows * 16,
              [&](size_t begin, size_t end, size_t thread) {
                for (size_t row = begin * kBlockRows; row < end * kBlockRows; row += kBlockRows) {
                  ScoreBlock(forest, x + row * features, std::min(kBlockRows, rows - row), features,
                             scores + row * forest.targets, scratch + thread * scratch_bytes);
                }
              });
}

template void ScoreForest(const Forest&, const float*, size_t, size_t, double*, std::byte*);
template void ScoreForest(const Forest&, const double*, size_t, size_t, double*, std::byte*);

}  // namespace sanderling
