#include "kernels/reduction/selection.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/reduction/folds.h"
#include "kernels/reduction/ranking.h"
#include "kernels/reduction/short_rows.h"

namespace sanderling {
namespace {

// In the units of ParallelFor, for one element.
constexpr size_t kVectorCost = 4;
constexpr size_t kScalarCost = 32;

// Flipping the signs turns a search for the smallest into one for the largest.
F32x4 SignFlip(bool largest) { return Splat(largest ? 0.0f : -0.0f); }

size_t FindInRow(Extreme extreme, const float* in, size_t count) {
  float extremum;
  FoldExtreme(extreme.largest, ElementType::kFloat32, in, count, &extremum);
  const F32x4 best = Splat(extremum);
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

}  // namespace

void FindExtremes(Extreme extreme, ElementType type, const AxisView& view, const void* in,
                  int64_t* positions) {
  const auto* floats = static_cast<const float*>(in);
  if (type != ElementType::kFloat32) {
    ParallelFor(view.lines(), view.extent * kScalarCost, [&](size_t begin, size_t end, size_t) {
      for (size_t line = begin; line < end; ++line) {
        Candidate best{};
        Ranking{type, extreme.largest, true}.Scan(view, in, line, best.key,
                                                  [&](Candidate candidate) {
                                                    if (extreme.last || candidate.key > best.key)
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

}  // namespace sanderling
