// SelectTop of selection.h.
#include <algorithm>
#include <cstring>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/reduction/folds.h"
#include "kernels/reduction/ranking.h"
#include "kernels/reduction/selection.h"
#include "kernels/reduction/short_rows.h"

namespace sanderling {
namespace {

// In the units of ParallelFor, for one element.
constexpr size_t kElementCost = 32;

// Up to this many are kept in order as they come. More are gathered, and sorted now and then.
constexpr size_t kMaxInserted = 64;
// Up to this many are kept for four lines at once, which moves them all for each newcomer.
constexpr size_t kMaxInLanes = 16;

// How many candidates are gathered for one sort.
size_t Capacity(const TopSelection& selection) {
  return selection.count <= kMaxInserted ? selection.count
                                         : std::min(2 * selection.count, selection.view.extent);
}

// Puts the best first and keeps equal ones in order, a byte of the keys at a time. It leaves them
// in `list`, which it may swap with `spare`.
HWY_NOINLINE void Sort(Candidate*& list, Candidate*& spare, size_t size) {
  constexpr size_t kDigits = 256;
  uint64_t varying = 0;
  SANDERLING_ROLLED
  for (size_t i = 0; i < size; ++i) varying |= list[i].key ^ list[0].key;
  for (size_t shift = 0; varying != 0; shift += 8, varying >>= 8) {
    if (varying % kDigits == 0) continue;
    const Candidate* from = list;
    Candidate* to = spare;
    const auto digit = [&](size_t i) { return static_cast<uint8_t>(from[i].key >> shift); };
    uint32_t starts[kDigits] = {};
    SANDERLING_ROLLED
    for (size_t i = 0; i < size; ++i) ++starts[digit(i)];
    uint32_t next = 0;
    SANDERLING_ROLLED
    for (size_t i = kDigits; i-- > 0;) next += std::exchange(starts[i], next);
    SANDERLING_ROLLED
    for (size_t i = 0; i < size; ++i) to[starts[digit(i)]++] = from[i];
    std::swap(list, spare);
  }
}

// Gives the best `selection.count` candidates of a line, in order.
const Candidate* RankLine(const TopSelection& selection, const void* in, size_t line,
                          Candidate* best) {
  const size_t count = selection.count;
  const size_t capacity = Capacity(selection);
  const Ranking ranking{selection.type, selection.largest, selection.largest};
  uint64_t bar = 0;
  size_t size = 0;
  if (count <= kMaxInserted) {
    ranking.Scan(selection.view, in, line, bar, [&](Candidate candidate) {
      if (size == count && candidate.key == bar) return;
      size_t slot = size < count ? size++ : count - 1;
      SANDERLING_ROLLED
      for (; slot > 0 && best[slot - 1].key < candidate.key; --slot) best[slot] = best[slot - 1];
      best[slot] = candidate;
      if (size == count) bar = best[count - 1].key;
    });
    return best;
  }
  Candidate* spare = best + capacity;
  ranking.Scan(selection.view, in, line, bar, [&](Candidate candidate) {
    if (size == capacity) {
      Sort(best, spare, size);
      size = count;
      bar = best[count - 1].key;
    }
    best[size++] = candidate;
  });
  Sort(best, spare, size);
  return best;
}

// Ranks up to four neighbouring columns of floats, and writes the rows of the best. Those of
// neighbouring columns are `column_step` apart in `positions`.
HWY_NOINLINE void RankColumns(const TopSelection& selection, const float* in, size_t stride,
                              size_t columns, int64_t* positions, size_t column_step) {
  const size_t count = selection.count;
  const Ranking ranking{selection.type, selection.largest, selection.largest};
  I32x4 keys[kMaxInLanes];
  I32x4 rows[kMaxInLanes] = {};
  SANDERLING_ROLLED
  for (size_t rank = 0; rank < count; ++rank) keys[rank] = Spread(INT32_MIN);
  for (size_t row = 0; row < selection.view.extent; ++row, in += stride) {
    const I32x4 key = ranking.SignedKeys(Load4(in));
    if (hn::AllFalse(kI32, key > keys[count - 1])) continue;
    // The newcomer takes the first place that it beats, and each later one moves down.
    I32x4 moving_key = key;
    I32x4 moving_row = Spread(static_cast<int32_t>(row));
    SANDERLING_ROLLED
    for (size_t rank = 0; rank < count; ++rank) {
      const auto is_beaten = key > keys[rank];
      const auto trade = [&](I32x4& moving, I32x4& placed) {
        const I32x4 change = hn::IfThenElseZero(is_beaten, moving ^ placed);
        moving ^= change;
        placed ^= change;
      };
      trade(moving_key, keys[rank]);
      trade(moving_row, rows[rank]);
    }
  }
  for (size_t rank = 0; rank < count; ++rank, positions += selection.view.inner) {
    int32_t lanes[kLanes];
    StoreVector(rows[rank], lanes);
    SANDERLING_ROLLED
    for (size_t i = 0; i < std::min(columns, kLanes); ++i) positions[i * column_step] = lanes[i];
  }
}

void FindPositions(const TopSelection& selection, const void* in, int64_t* positions,
                   Candidate* scratch) {
  const AxisView& view = selection.view;
  const size_t count = selection.count;
  const auto* floats = static_cast<const float*>(in);
  const bool suits_lanes = selection.type == ElementType::kFloat32 && count <= kMaxInLanes;
  if (count == 1 && (selection.largest || !IsFloat(selection.type))) {
    FindExtremes({selection.largest}, selection.type, view, in, positions);
  } else if (suits_lanes && HasShortRows(view)) {
    ForTurnedRows(view, floats, nullptr, [&](float* tile, size_t first, size_t lines) {
      for (size_t i = 0; i < lines; i += kLanes) {
        RankColumns(selection, tile + i, kTurnedStride, lines - i, positions + (first + i) * count,
                    count);
      }
    });
  } else if (suits_lanes && view.inner > 1) {
    ForColumns(view, kLanes, kElementCost, [&](size_t outer, size_t column, size_t columns) {
      RankColumns(selection, floats + outer * view.extent * view.inner + column, view.inner,
                  columns, positions + outer * count * view.inner + column, 1);
    });
  } else {
    const AxisView results{view.outer, count, view.inner};
    ParallelFor(view.lines(), view.extent * kElementCost,
                [&](size_t line, size_t end, size_t thread) {
                  for (; line < end; ++line) {
                    const Candidate* best =
                        RankLine(selection, in, line, scratch + thread * 2 * Capacity(selection));
                    int64_t* to = positions + results.Start(line);
                    SANDERLING_ROLLED
                    for (size_t i = 0; i < count; ++i) to[i * view.inner] = best[i].position;
                  }
                });
  }
}

template <class T>
void CopyChosen(const AxisView& view, size_t count, const std::byte* in, const int64_t* positions,
                std::byte* values) {
  const auto* from = reinterpret_cast<const T*>(in);
  auto* to = reinterpret_cast<T*>(values);
  const size_t inner = view.inner;
  for (size_t outer = view.outer; outer > 0; --outer, from += view.extent * inner) {
    SANDERLING_ROLLED
    for (size_t left = count * inner, column = 0; left > 0; --left) {
      *to++ = from[*positions++ * inner + column];
      column = column + 1 == inner ? 0 : column + 1;
    }
  }
}

}  // namespace

size_t TopScratchBytes(const TopSelection& selection) {
  return CheckedBytes({ThreadCount(), 2, Capacity(selection), sizeof(Candidate)});
}

void SelectTop(const TopSelection& selection, const std::byte* in, std::byte* values,
               int64_t* positions, std::byte* scratch) {
  FindPositions(selection, in, positions, reinterpret_cast<Candidate*>(scratch));
  const auto copy = ByteWidth(selection.type) == 8 ? CopyChosen<uint64_t> : CopyChosen<uint32_t>;
  copy(selection.view, selection.count, in, positions, values);
}

}  // namespace sanderling
