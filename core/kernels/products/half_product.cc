#include "kernels/products/half_product.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/halves.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

static_assert(kHalfLanes == kPanelColumns);

// The sums of one row that are in the first-level cache at a time.
constexpr size_t kRowColumns = 2048;
// The columns that a thread takes at least: whole cache lines of each row of the weights.
constexpr size_t kUnitColumns = 64;
// What is widened for many rows at a time: half of the smallest common second-level cache.
constexpr size_t kBlockFloats = 256 * 1024 / sizeof(float);

size_t BlockColumns(size_t depth) {
  return std::max<size_t>(kBlockFloats / depth / kUnitColumns, 1) * kUnitColumns;
}

template <size_t kRows, class Reader>
HWY_INLINE void AddRows(const Reader& read, const float* a, const uint16_t* b, size_t stride,
                        size_t columns, float* sums) {
  F32x4 factors[kRows];
  Unroll<kRows>([&](auto row) { factors[row] = LoadSplat(a + row); });
#pragma clang loop unroll(disable)
  for (size_t n = 0; n < columns; n += kHalfLanes) {
    F32x4 low = Load4(sums + n);
    F32x4 high = Load4(sums + n + kLanes);
    Unroll<kRows>([&](auto row) SANDERLING_INLINE_LAMBDA {
      const F32x8 weights = read(b + row * stride + n);
      low = MultiplyAdd(factors[row], weights.low, low);
      high = MultiplyAdd(factors[row], weights.high, high);
    });
    Store4(low, sums + n);
    Store4(high, sums + n + kLanes);
  }
}

// One row reads each weight once, so they are widened in registers, in the order of memory.
template <class Reader>
void MultiplyRow(const Gemm& gemm, const uint16_t* b, size_t stride, float* /*scratch*/) {
  constexpr size_t kRowsAtOnce = 3;
  const Reader read;
  float sums[kRowColumns] = {};
  if (gemm.bias != nullptr) std::copy_n(gemm.bias, gemm.columns, sums);
  size_t k = 0;
  for (; k + kRowsAtOnce <= gemm.depth; k += kRowsAtOnce) {
    AddRows<kRowsAtOnce>(read, gemm.a + k, b + k * stride, stride, gemm.columns, sums);
  }
  for (; k < gemm.depth; ++k)
    AddRows<1>(read, gemm.a + k, b + k * stride, stride, gemm.columns, sums);
  std::copy_n(sums, gemm.columns, gemm.c);
  ApplyEpilogue(*gemm.epilogue, {gemm.c, gemm.c_stride, 0, gemm.first_column, 1, gemm.columns});
}

template <class Reader>
void MultiplyRows(const Gemm& gemm, const uint16_t* b, size_t stride, float* scratch) {
  // So many rows at a time that each panel gets whole cache lines.
  constexpr size_t kBand = 8;
  const Reader read;
  for (size_t band = 0; band < gemm.depth; band += kBand) {
    const size_t end = std::min(band + kBand, gemm.depth);
    for (size_t n = 0; n < gemm.columns; n += kPanelColumns) {
#pragma clang loop unroll(disable)
      for (size_t k = band; k < end; ++k) {
        const auto [low, high] = read(b + k * stride + n);
        float* to = scratch + n * gemm.depth + k * kPanelColumns;
        Store4(low, to);
        Store4(high, to + kLanes);
      }
    }
  }
  Gemm widened = gemm;
  widened.b = Panels::Packed(scratch, gemm.depth);
  Multiply(widened);
}

}  // namespace

size_t HalfProductScratchBytes(size_t rows, size_t depth) {
  return rows == 1 ? 0 : CheckedBytes({ThreadCount(), BlockColumns(depth), depth, sizeof(float)});
}

void MultiplyByHalves(const Gemm& gemm, ElementType type, const uint16_t* b, float* scratch) {
  const bool is_row = gemm.rows == 1;
  const auto multiply = type == ElementType::kFloat16
                            ? (is_row ? MultiplyRow<Float16Reader> : MultiplyRows<Float16Reader>)
                            : (is_row ? MultiplyRow<Bfloat16Reader> : MultiplyRows<Bfloat16Reader>);
  const size_t step = is_row ? kRowColumns : BlockColumns(gemm.depth);
  const size_t cost = ItemCost({gemm.rows + 2, gemm.depth, kUnitColumns});
  ParallelFor(CeilDivide(gemm.columns, kUnitColumns), cost,
              [&](size_t begin, size_t end, size_t thread) {
                const size_t last = std::min(end * kUnitColumns, gemm.columns);
                for (size_t column = begin * kUnitColumns; column < last; column += step) {
                  multiply(SliceColumns(gemm, column, std::min(step, last - column)), b + column,
                           gemm.columns, is_row ? nullptr : scratch + thread * step * gemm.depth);
                }
              });
}

}  // namespace sanderling
