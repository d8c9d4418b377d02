#include "kernels/integer/byte_maps.h"

#include "base/thread_pool.h"
#include "kernels/integer/byte_vectors.h"

namespace sanderling {
namespace {

HWY_INLINE F32x16 Combine(BinaryKind kind, const F32x16& a, const F32x16& b) {
  if (kind == BinaryKind::kAdd) return a + b;
  if (kind == BinaryKind::kMul) return a * b;
  return kind == BinaryKind::kSub ? a - b : a / b;
}

HWY_INLINE U8x16 BytesAt(const TileOperand& operand, size_t row, size_t column) {
  const uint8_t* start = static_cast<const uint8_t*>(operand.data) + row * operand.stride;
  return operand.repeats ? hn::Set(kU8, *start) : LoadBytes(start + column);
}

}  // namespace

void LookUpBytes(const uint8_t* table, const uint8_t* x, size_t count, uint8_t* y) {
  ParallelFor(count, 4, [=](size_t begin, size_t end, size_t) {
    const uint8_t* const entries = table;
    const uint8_t* const from = x;
    uint8_t* const to = y;
#pragma clang loop unroll_count(8) vectorize(disable)
    for (size_t i = begin; i < end; ++i) to[i] = entries[from[i]];
  });
}

void CombineBytes(const ByteArithmetic& arithmetic, const Tile& tile) {
  const auto [kind, left, right, result, min, max] = arithmetic;
  const ByteReader read_left(left.is_signed, left.zero, left.scale);
  const ByteReader read_right(right.is_signed, right.zero, right.scale);
  const ByteWriter write(result.is_signed, result.zero, min / result.scale, max / result.scale);
  const F32x4 divisor = Splat(result.scale);
  const TileOperand a = tile.operands[0];
  const TileOperand b = tile.operands[1];
  const size_t columns = tile.columns;
  for (size_t row = 0; row < tile.rows; ++row) {
    uint8_t* to = static_cast<uint8_t*>(tile.result) + row * tile.result_stride;
    for (size_t i = 0; i < columns; i += kByteLanes) {
      const F32x16 y = Combine(kind, read_left(BytesAt(a, row, i)), read_right(BytesAt(b, row, i)));
      StoreBytes(write(y / divisor), to + i, columns - i);
    }
  }
}

}  // namespace sanderling
