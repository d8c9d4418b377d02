#include "kernels/indexing/indexing.h"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "base/error.h"
#include "base/thread_pool.h"
#include "kernels/movement/byte_runs.h"

namespace sanderling {

namespace {

[[noreturn]] HWY_NOINLINE void RejectIndex(int64_t index, int64_t size) {
  Fail(ErrorCode::kOperatorFailed, "index {} is out of range for an axis of size {}", index, size);
}

HWY_INLINE Position Resolve(int64_t index, int64_t size) {
  const int64_t position = index < 0 ? index + size : index;
  if (static_cast<uint64_t>(position) >= static_cast<uint64_t>(size)) RejectIndex(index, size);
  return static_cast<Position>(position);
}

// The branch on the type is always predicted, and halves the code.
class IndexReader {
 public:
  explicit IndexReader(const Tensor& indices)
      : data_(indices.data()), is_wide_(indices.type() == ElementType::kInt64) {}

  int64_t operator[](size_t i) const {
    return is_wide_ ? reinterpret_cast<const int64_t*>(data_)[i]
                    : reinterpret_cast<const int32_t*>(data_)[i];
  }

 private:
  const std::byte* data_;
  bool is_wide_;
};

// Resolves `count` indices in whole vectors, and gives that number, or 0 if one is out of range.
size_t ResolveVectors(const Tensor& indices, size_t count, int64_t size, Position* positions) {
  const auto* words = reinterpret_cast<const int32_t*>(indices.data());
  const bool is_wide = indices.type() == ElementType::kInt64;
  const I32x4 sizes = hn::Set(kI32, static_cast<int32_t>(size));
  const I32x4 last = hn::Set(kI32, static_cast<int32_t>(size - 1));
  I32x4 faults = hn::Zero(kI32);
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i += kLanes) {
    I32x4 index = hn::LoadU(kI32, words + (is_wide ? 2 * i : i));
    if (is_wide) {
      const I32x4 next = hn::LoadU(kI32, words + 2 * i + kLanes);
      const I32x4 upper = hn::ConcatOdd(kI32, next, index);
      index = hn::ConcatEven(kI32, next, index);
      faults |= upper ^ hn::ShiftRight<31>(index);
    }
    const I32x4 position = index + (hn::ShiftRight<31>(index) & sizes);
    faults |= hn::ShiftRight<31>(position | (last - position));
    hn::StoreU(position, kI32, reinterpret_cast<int32_t*>(positions + i));
  }
  return hn::AllTrue(kI32, faults == hn::Zero(kI32)) ? count : 0;
}

using MoveLoop = void (*)(const std::byte* from, size_t run_bytes, const Position* positions,
                          size_t count, std::byte* to);

template <size_t Bytes, bool Gathers>
void MoveRuns(const std::byte* from, size_t run_bytes, const Position* positions, size_t count,
              std::byte* to) {
  const size_t size = Bytes == 0 ? run_bytes : Bytes;
#pragma clang loop vectorize(disable) unroll_count(Bytes == 0 ? 1 : 4)
  for (size_t i = 0; i < count; ++i) {
    const size_t indexed = positions[i] * size;
    CopyItem<Bytes>(from + (Gathers ? indexed : i * size), to + (Gathers ? i * size : indexed),
                    size);
  }
}

template <bool Gathers>
MoveLoop MoveLoopFor(size_t run_bytes) {
  if (run_bytes == 4) return MoveRuns<4, Gathers>;
  if (run_bytes == 8) return MoveRuns<8, Gathers>;
  return MoveRuns<0, Gathers>;
}

template <class T>
HWY_INLINE T Combine(BinaryKind combine, T a, T b) {
  // Integers wrap around.
  using Number = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;
  if (combine == BinaryKind::kAdd) return static_cast<Number>(a) + static_cast<Number>(b);
  if (combine == BinaryKind::kMul) return static_cast<Number>(a) * static_cast<Number>(b);
  if (hwy::IsFloat<T>() && std::isnan(b)) return b;
  return (combine == BinaryKind::kMin ? b < a : b > a) ? b : a;
}

template <class T>
void CombineRunsOf(BinaryKind combine, const std::byte* from, size_t run_length,
                   std::span<const Position> positions, size_t unit, std::byte* to) {
  for (size_t run = 0; run < positions.size(); ++run) {
    if (positions[run] == kNowhere) continue;
    const T* source = reinterpret_cast<const T*>(from) + run * run_length;
    T* target = reinterpret_cast<T*>(to) + positions[run] * unit;
    size_t i = 0;
    if constexpr (std::is_same_v<T, float>) {
#pragma clang loop unroll(disable)
      for (; combine == BinaryKind::kAdd && i + kLanes <= run_length; i += kLanes) {
        Store4(Load4(target + i) + Load4(source + i), target + i);
      }
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; i < run_length; ++i) target[i] = Combine(combine, target[i], source[i]);
  }
}

// Moves `index` to the next row of a tensor of `shape`.
void NextRow(const Shape& shape, Shape& index) {
  for (size_t axis = shape.size() - 1; axis-- > 0;) {
    if (++index[axis] < shape[axis]) return;
    index[axis] = 0;
  }
}

}  // namespace

Position ResolveIndex(int64_t index, int64_t size) { return Resolve(index, size); }

void ResolveIndices(const Tensor& indices, int64_t size, Position* positions) {
  const size_t count = indices.count();
  const size_t done = ResolveVectors(indices, count - count % kLanes, size, positions);
  const IndexReader reader(indices);
  for (size_t i = done; i < count; ++i) positions[i] = Resolve(reader[i], size);
}

void ResolveElementIndices(const Tensor& indices, const Shape& shape, size_t axis,
                           Position* positions) {
  ResolveIndices(indices, shape[axis], positions);
  Shape strides = shape.Strides();
  const auto axis_stride = static_cast<Position>(strides[axis]);
  strides[axis] = 0;
  // The last two axes are a matrix, and `outer` counts through the matrices.
  Shape outer = indices.shape();
  const size_t rank = outer.size();
  const auto columns = static_cast<Position>(std::exchange(outer.back(), 1));
  const auto rows = static_cast<Position>(rank > 1 ? std::exchange(outer[rank - 2], 1) : 1);
  const auto column_stride = static_cast<Position>(strides.back());
  const auto row_stride = static_cast<Position>(rank > 1 ? strides[rank - 2] : 0);
  Shape index = Shape::Filled(rank, 0);
  for (const Position* end = positions + indices.count(); positions < end; NextRow(outer, index)) {
    Position start = 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < rank; ++i) start += index[i] * strides[i];
    for (Position row = 0; row < rows; ++row, start += row_stride, positions += columns) {
#pragma clang loop unroll(disable) interleave(disable)
      for (Position i = 0; i < columns; ++i) {
        positions[i] = start + positions[i] * axis_stride + i * column_stride;
      }
    }
  }
}

void ResolveCoordinates(const Tensor& indices, const Shape& shape, size_t batch_axes,
                        Position* positions) {
  const IndexReader reader(indices);
  const auto depth = static_cast<size_t>(indices.shape().back());
  const size_t batches = shape.Count(0, batch_axes);
  const size_t rows_per_batch = indices.shape().Count(batch_axes, indices.rank() - 1);
  for (size_t batch = 0, next = 0; batch < batches; ++batch) {
    for (size_t row = 0; row < rows_per_batch; ++row) {
      auto position = static_cast<Position>(batch);
      for (size_t axis = batch_axes; axis < batch_axes + depth; ++axis) {
        position = position * shape[axis] + Resolve(reader[next++], shape[axis]);
      }
      *positions++ = position;
    }
  }
}

void GatherRuns(const std::byte* from, const RunLayout& layout, std::span<const Position> positions,
                std::byte* to) {
  const MoveLoop loop = MoveLoopFor<true>(layout.run_bytes);
  const size_t count = positions.size();
  ParallelFor(layout.blocks * count, layout.run_bytes * kCostPerByte,
              [&](size_t first, size_t last, size_t /*thread*/) {
                size_t block = first / count;
                for (size_t start = first % count; first < last; start = 0, ++block) {
                  const size_t runs = std::min(count - start, last - first);
                  loop(from + block * layout.entries * layout.run_bytes, layout.run_bytes,
                       &positions[start], runs, to + first * layout.run_bytes);
                  first += runs;
                }
              });
}

void ScatterRuns(const std::byte* from, size_t run_bytes, std::span<const Position> positions,
                 std::byte* to) {
  MoveLoopFor<false>(run_bytes)(from, run_bytes, positions.data(), positions.size(), to);
}

void CombineRuns(BinaryKind combine, ElementType type, const std::byte* from, size_t run_length,
                 std::span<const Position> positions, size_t unit, std::byte* to) {
  using enum ElementType;
  const auto loop = type == kFloat32   ? CombineRunsOf<float>
                    : type == kFloat64 ? CombineRunsOf<double>
                    : type == kInt32   ? CombineRunsOf<int32_t>
                    : type == kInt64   ? CombineRunsOf<int64_t>
                                       : CombineRunsOf<uint64_t>;
  loop(combine, from, run_length, positions, unit, to);
}

size_t CountTrue(std::span<const uint8_t> flags) {
  size_t count = 0;
  for (const uint8_t flag : flags) count += flag != 0 ? 1 : 0;
  return count;
}

void LocateTrue(const Tensor& flags, size_t count, int64_t* coordinates) {
  const size_t rank = flags.rank();
  if (rank == 0 || count == 0) return;
  const auto columns = static_cast<size_t>(flags.shape().back());
  Shape index = Shape::Filled(rank, 0);
  const uint8_t* row = flags.data<uint8_t>();
  for (size_t found = 0; found < count; row += columns, NextRow(flags.shape(), index)) {
    // Each column is written, and kept only if it is true: a branch could not be predicted.
    const size_t first = found;
    int64_t* last_axis = coordinates + (rank - 1) * count;
    for (size_t column = 0; column < columns && found < count; ++column) {
      last_axis[found] = static_cast<int64_t>(column);
      found += row[column] != 0 ? 1 : 0;
    }
    for (size_t axis = 0; axis + 1 < rank; ++axis) {
      std::fill_n(coordinates + axis * count + first, found - first, index[axis]);
    }
  }
}

}  // namespace sanderling
