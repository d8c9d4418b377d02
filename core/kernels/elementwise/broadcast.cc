#include "kernels/elementwise/broadcast.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/checked.h"
#include "base/thread_pool.h"

namespace sanderling {
namespace {

// Threads share out runs of this many elements, so that no two write to one cache line.
constexpr size_t kGrain = 64;

// Less work than this, about a microsecond, is never worth sharing.
constexpr size_t kTrivialCost = 16384;

// A row of fewer elements spends more on its start and its tail than on its few vectors. So an
// operand that is the same in each is written out kRowsInOne times over, and that many are one row.
constexpr size_t kShortRow = 16;
constexpr size_t kRowsInOne = 16;

const std::byte* Advance(const void* address, size_t bytes) {
  return static_cast<const std::byte*>(address) + bytes;
}
std::byte* Advance(void* address, size_t bytes) { return static_cast<std::byte*>(address) + bytes; }

}  // namespace

BroadcastPlan::BroadcastPlan(std::span<const OperandLayout> operands, const OperandLayout& result,
                             size_t tile_limit, size_t cost)
    : operand_count_(operands.size()),
      result_width_(result.width),
      count_(result.shape.Count()),
      tile_limit_(tile_limit),
      cost_(cost) {
  std::array<size_t, kMaxOperands> strides{};
  for (size_t i = 0; i < operand_count_; ++i) strides[i] = operands[i].width;
  axes_[0].strides = strides;

  uint32_t inner_moving = 0;
  for (size_t depth = 1; depth <= result.shape.size(); ++depth) {
    Axis axis{static_cast<size_t>(*(result.shape.end() - depth))};
    if (axis.size == 1) continue;
    uint32_t moving = 0;
    for (size_t i = 0; i < operand_count_; ++i) {
      const Shape& shape = operands[i].shape;
      if (depth > shape.size() || *(shape.end() - depth) == 1) continue;
      moving |= 1 << i;
      axis.strides[i] = strides[i];
      strides[i] *= axis.size;
    }
    if (rank_ > 0 && moving == inner_moving) {
      axes_[rank_ - 1].size *= axis.size;
    } else {
      axes_[rank_++] = axis;
    }
    inner_moving = moving;
  }

  const Axis& columns = axes_[0];
  const Axis& rows = axes_[1];
  lengthens_rows_ = columns.size < kShortRow && rows.size >= 4 * kRowsInOne;
  for (size_t i = 0; i < operand_count_; ++i) {
    if (columns.strides[i] == 0 && rows.strides[i] != 0) lengthens_rows_ = false;
  }
  is_one_tile_ =
      rank_ <= 2 && !lengthens_rows_ && count_ <= std::min(tile_limit, kTrivialCost / cost);
}

Tile BroadcastPlan::TileAt(const void* const* operands, TileOperand* parts, void* result) const {
  const Axis& columns = axes_[0];
  const Axis& rows = axes_[1];
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < operand_count_; ++i) {
    parts[i] = {operands[i], rows.strides[i], columns.strides[i] == 0};
  }
  return {rows.size, columns.size, parts, result, columns.size * result_width_};
}

Fault BroadcastPlan::Share(const void* const* operands, void* result, Visitor visit) const {
  std::atomic<Fault> fault = Fault::kNone;
  ParallelFor(CeilDivide(count_, kGrain), kGrain * cost_, [&](size_t begin, size_t end, size_t) {
    const Fault met = Walk(operands, result, begin * kGrain, std::min(end * kGrain, count_), visit);
    if (met != Fault::kNone) fault = met;
  });
  return fault;
}

Fault BroadcastPlan::Walk(const void* const* operands, void* result, size_t begin, size_t end,
                          Visitor visit) const {
  while (begin < end) {
    std::array<const void*, kMaxOperands> starts;
    for (size_t i = 0; i < operand_count_; ++i) starts[i] = operands[i];
    std::array<size_t, kMaxRank> index{};
    for (size_t axis = 0, rest = begin; rest > 0; rest /= axes_[axis++].size) {
      index[axis] = rest % axes_[axis].size;
      for (size_t i = 0; i < operand_count_; ++i) {
        starts[i] = Advance(starts[i], index[axis] * axes_[axis].strides[i]);
      }
    }

    TileOperand parts[kMaxOperands];
    Tile tile = TileAt(starts.data(), parts, Advance(result, begin * result_width_));
    const size_t room = std::min(end - begin, tile_limit_);
    if (index[0] == 0 && tile.columns <= room) {
      tile.rows = std::min(tile.rows - index[1], room / tile.columns);
    } else {
      tile.rows = 1;
      tile.columns = std::min(tile.columns - index[0], room);
    }
    const bool lengthens = lengthens_rows_ && tile.rows >= kRowsInOne;
    if (lengthens) tile.rows -= tile.rows % kRowsInOne;

    const Fault fault = lengthens ? VisitInLongRows(tile, visit) : visit(tile);
    if (fault != Fault::kNone) return fault;
    begin += tile.rows * tile.columns;
  }
  return Fault::kNone;
}

Fault BroadcastPlan::VisitInLongRows(const Tile& tile, Visitor visit) const {
  alignas(16) std::byte copies[kMaxOperands][kRowsInOne * kShortRow * sizeof(double)];
  TileOperand parts[kMaxOperands];
  for (size_t i = 0; i < operand_count_; ++i) {
    parts[i] = tile.operands[i];
    parts[i].stride *= kRowsInOne;
    if (parts[i].repeats || parts[i].stride != 0) continue;
    const size_t row_bytes = tile.columns * axes_[0].strides[i];
    std::memcpy(copies[i], parts[i].data, row_bytes);
    for (size_t filled = row_bytes; filled < kRowsInOne * row_bytes; filled *= 2) {
      std::memcpy(copies[i] + filled, copies[i], filled);
    }
    parts[i].data = copies[i];
  }
  return visit({tile.rows / kRowsInOne, tile.columns * kRowsInOne, parts, tile.result,
                tile.result_stride * kRowsInOne});
}

}  // namespace sanderling
