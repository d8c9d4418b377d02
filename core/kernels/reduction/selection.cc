#include "kernels/reduction/selection.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "base/thread_pool.h"
#include "kernels/reduction/folds.h"
#include "kernels/reduction/short_rows.h"

namespace sanderling {
namespace {

// In the units of ParallelFor, for one element.
constexpr size_t kVectorCost = 4;
constexpr size_t kScalarCost = 32;

constexpr uint64_t kTopBit = uint64_t{1} << 63;

// Flipping the signs turns a search for the smallest into one for the largest.
F32x4 SignFlip(bool largest) { return Splat(largest ? 0.0f : -0.0f); }

// NaN if there is one.
HWY_NOINLINE float BestOfRow(bool largest, const float* in, size_t count) {
  const float best = FoldRow<Maximizing>(
      in, count, [flip = SignFlip(largest)](F32x4 x) { return hn::Xor(x, flip); });
  return largest ? best : -best;
}

// Turns elements into unsigned keys of which the better is the larger, so that one search serves
// every type and both directions.
struct Ranking {
  ElementType type;
  bool largest;
  bool nan_wins;

  template <class T>
  uint64_t Key(T x) const {
    uint64_t key;
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(x)) return nan_wins ? UINT64_MAX : 0;
      // Adding zero makes the two zeros one.
      const auto bits = std::bit_cast<int64_t>(static_cast<double>(x) + 0.0);
      key = static_cast<uint64_t>(bits) ^ (static_cast<uint64_t>(bits >> 63) | kTopBit);
    } else {
      key = static_cast<uint64_t>(x) ^ (std::is_signed_v<T> ? kTopBit : 0);
    }
    return largest ? key : ~key;
  }

  template <class T>
  void LoadAs(const void* in, size_t at, size_t stride, size_t count, uint64_t* keys) const {
    const Ranking ranking = *this;
    SANDERLING_ROLLED
    for (size_t i = 0; i < count; ++i) {
      keys[i] = ranking.Key(static_cast<const T*>(in)[at + i * stride]);
    }
  }

  HWY_NOINLINE void Load(const void* in, size_t at, size_t stride, size_t count,
                         uint64_t* keys) const {
    switch (type) {
      case ElementType::kFloat32:
        return LoadAs<float>(in, at, stride, count, keys);
      case ElementType::kFloat64:
        return LoadAs<double>(in, at, stride, count, keys);
      case ElementType::kInt32:
        return LoadAs<int32_t>(in, at, stride, count, keys);
      case ElementType::kInt64:
        return LoadAs<int64_t>(in, at, stride, count, keys);
      default:
        return LoadAs<uint64_t>(in, at, stride, count, keys);
    }
  }

  // Calls `visit(candidate)` for the elements of a line, in order. It may pass over those whose
  // keys are below `bar`, which `visit` can raise.
  template <class Visit>
  void Scan(const AxisView& view, const void* in, size_t line, const uint64_t& bar,
            Visit visit) const {
    constexpr size_t kBlock = 128;
    uint64_t keys[kBlock];
    const size_t start = view.Start(line);
    for (size_t first = 0; first < view.extent; first += kBlock) {
      const size_t count = std::min(kBlock, view.extent - first);
      if (type == ElementType::kFloat32 && view.inner == 1) {
        const float best = BestOfRow(largest, static_cast<const float*>(in) + start + first, count);
        if (!std::isnan(best) && Key(best) < bar) continue;
      }
      Load(in, start + first * view.inner, view.inner, count, keys);
      SANDERLING_ROLLED
      for (size_t i = 0; i < count; ++i)
        visit(Candidate{keys[i], static_cast<uint32_t>(first + i)});
    }
  }
};

size_t FindInRow(Extreme extreme, const float* in, size_t count) {
  const F32x4 best = Splat(BestOfRow(extreme.largest, in, count));
  size_t found = 0;
  SANDERLING_ROLLED
  for (size_t i = 0; i < count; i += kLanes) {
    const F32x4 x = Load4(in + i);
    auto hits = hn::Or(hn::Eq(x, best), hn::IsNaN(x));
    if (hn::AllFalse(kF32, hits)) continue;
    hits = hn::And(hits, hn::FirstN(kF32, std::min(kLanes, count - i)));
    if (hn::AllFalse(kF32, hits)) continue;
    if (!extreme.last) return i + hn::FindKnownFirstTrue(kF32, hits);
    found = i + hn::FindKnownLastTrue(kF32, hits);
  }
  return found;
}

// Four cache lines of each row.
constexpr size_t kColumns = 64;
static_assert(kColumns >= kTurnedStride);

HWY_NOINLINE void FindInColumns(Extreme extreme, const float* in, size_t rows, size_t stride,
                                size_t columns, int64_t* positions) {
  const F32x4 flip = SignFlip(extreme.largest);
  // Only a better element takes over, so the rows are visited from the end that wins ties.
  const auto row_at = [=](size_t turn) { return extreme.last ? rows - 1 - turn : turn; };
  float bests[kColumns];
  int32_t winners[kColumns];
  std::fill_n(bests, kColumns, Maximizing::kIdentity<float>);
  std::fill_n(winners, kColumns, static_cast<int32_t>(row_at(0)));
  for (size_t turn = 0; turn < rows; ++turn) {
    const size_t row = row_at(turn);
    const I32x4 position = Spread(static_cast<int32_t>(row));
    SANDERLING_ROLLED
    for (size_t i = 0; i < columns; i += kLanes) {
      const F32x4 x = hn::Xor(Load4(in + row * stride + i), flip);
      const F32x4 best = Load4(bests + i);
      const auto keeps = hn::Or(hn::Le(x, best), hn::IsNaN(best));
      Store4(hn::IfThenElse(keeps, best, x), bests + i);
      StoreVector(hn::IfThenElse(hn::RebindMask(kI32, keeps), LoadVector(winners + i), position),
                  winners + i);
    }
  }
  SANDERLING_ROLLED
  for (size_t i = 0; i < columns; ++i) positions[i] = winners[i];
}

bool IsWorse(const Candidate& a, const Candidate& b) {
  return a.key < b.key || (a.key == b.key && a.position > b.position);
}

// Puts `entry` at `slot` or below, in a heap whose root is its worst candidate.
HWY_NOINLINE void SiftDown(Candidate* heap, size_t size, size_t slot, Candidate entry) {
  for (size_t child = 2 * slot + 1; child < size; slot = child, child = 2 * slot + 1) {
    if (child + 1 < size && IsWorse(heap[child + 1], heap[child])) ++child;
    if (!IsWorse(heap[child], entry)) break;
    heap[slot] = heap[child];
  }
  heap[slot] = entry;
}

// Leaves the best `selection.count` candidates of a line in `best`, in order.
void RankLine(const TopSelection& selection, const void* in, size_t line, Candidate* best) {
  const size_t count = selection.count;
  const Ranking ranking{selection.type, selection.largest, selection.largest};
  // The root is the last slot to be filled, and bars nothing until then.
  best[0].key = 0;
  ranking.Scan(selection.view, in, line, best[0].key, [=](Candidate candidate) {
    if (candidate.position < count) {
      SiftDown(best, count, count - 1 - candidate.position, candidate);
    } else if (candidate.key > best[0].key) {
      SiftDown(best, count, 0, candidate);
    }
  });
  for (size_t size = count - 1; size > 0; --size) {
    const Candidate worst = best[0];
    SiftDown(best, size, 0, best[size]);
    best[size] = worst;
  }
}

}  // namespace

void FindExtremes(Extreme extreme, ElementType type, const AxisView& view, const void* in,
                  int64_t* positions) {
  const auto* floats = static_cast<const float*>(in);
  if (type != ElementType::kFloat32) {
    ParallelFor(view.lines(), view.extent * kScalarCost, [&](size_t begin, size_t end, size_t) {
      for (size_t line = begin; line < end; ++line) {
        Candidate best{};
        Ranking{type, extreme.largest, true}.Scan(
            view, in, line, best.key, [&](Candidate candidate) {
              if (extreme.last ? candidate.key >= best.key : candidate.key > best.key)
                best = candidate;
            });
        positions[line] = best.position;
      }
    });
  } else if (HasShortRows(view)) {
    ForTurnedRows(view, floats, nullptr, [&](float* tile, size_t first, size_t count) {
      FindInColumns(extreme, tile, view.extent, kTurnedStride, count, positions + first);
    });
  } else if (view.inner == 1) {
    ParallelFor(view.outer, view.extent * kVectorCost, [&](size_t begin, size_t end, size_t) {
      for (size_t row = begin; row < end; ++row) {
        positions[row] = FindInRow(extreme, floats + row * view.extent, view.extent);
      }
    });
  } else {
    ForColumns(view, kColumns, kVectorCost, [&](size_t outer, size_t column, size_t columns) {
      FindInColumns(extreme, floats + outer * view.extent * view.inner + column, view.extent,
                    view.inner, columns, positions + outer * view.inner + column);
    });
  }
}

void SelectTop(const TopSelection& selection, const std::byte* in, std::byte* values,
               int64_t* positions, Candidate* scratch) {
  const AxisView& view = selection.view;
  const AxisView results{view.outer, selection.count, view.inner};
  const bool is_wide = ByteWidth(selection.type) == 8;
  ParallelFor(view.lines(), view.extent * kScalarCost,
              [&](size_t begin, size_t end, size_t thread) {
                Candidate* best = scratch + thread * selection.count;
                for (size_t line = begin; line < end; ++line) {
                  RankLine(selection, in, line, best);
                  const size_t start = view.Start(line);
                  size_t to = results.Start(line);
                  SANDERLING_ROLLED
                  for (size_t i = 0; i < selection.count; ++i, to += view.inner) {
                    const size_t from = start + best[i].position * view.inner;
                    positions[to] = best[i].position;
                    if (is_wide) {
                      std::memcpy(values + 8 * to, in + 8 * from, 8);
                    } else {
                      std::memcpy(values + 4 * to, in + 4 * from, 4);
                    }
                  }
                }
              });
}

}  // namespace sanderling
