#include "kernels/gemm.h"

#include <algorithm>
#include <array>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd.h"
#include "kernels/unroll.h"

namespace sanderling {
namespace {

// V8 has 15 vector registers on x86-64. Six rows of two vectors take 12, B takes two and A one.
// Plain SIMD needs one more for the product before it is added.
constexpr size_t kTileRows = kRelaxedSimd ? 6 : 5;

// A block of B is read once for each tile of rows, so it should stay in the second-level cache:
// this is half of the smallest common one.
constexpr size_t kBlockFloats = 256 * 1024 / sizeof(float);

// The epilogue's steps run on about this much of C at a time: a quarter of a first-level cache.
constexpr size_t kStepFloats = 2048;

constexpr Epilogue kNoEpilogue;
constexpr std::array<float, 4 * kPanelColumns> kZeros{};

// A few rows of a product, from its first column to its last.
struct Strip {
  std::array<const float*, kTileRows> a;
  const uint32_t* depth_offsets;
  size_t depth;
  Panels b;
  // What the sums start from: zeros, the bias or C.
  const float* start;
  size_t start_stride;
  size_t start_step;  // For each column.
  float* c;
  size_t c_stride;
  size_t columns;
  float min;
  float max;
};

// Computes `kRows` rows of `kVectors` vectors, in registers.
template <size_t kRows, size_t kVectors, bool kGathered>
HWY_INLINE void MultiplyTile(const Strip& strip, size_t column) {
  F32x4 sums[kRows][kVectors];
  const float* start = strip.start + column * strip.start_step;
  Unroll<kRows>([&](auto row) {
    Unroll<kVectors>([&](auto v) { sums[row][v] = Load4(start + v * kLanes); });
    start += strip.start_stride;
  });

  const float* a[kRows];
  Unroll<kRows>([&](auto row) { a[row] = strip.a[row]; });
  const size_t panel_step = strip.b.panel_step;
  const size_t depth_step = strip.b.depth_step;
  const float* b = strip.b.data + column / kPanelColumns * panel_step;
  const uint32_t* depth_offsets = strip.depth_offsets;
  const size_t depth = strip.depth;
#pragma clang loop unroll(disable)
  for (size_t k = 0; k != depth; ++k, b += depth_step) {
    const size_t offset = kGathered ? depth_offsets[k] : k;
    F32x4 right[kVectors];
    Unroll<kVectors>([&](auto v) { right[v] = Load4(b + v / 2 * panel_step + v % 2 * kLanes); });
    Unroll<kRows>([&](auto row) {
      const F32x4 left = LoadSplat(a[row] + offset);
      Unroll<kVectors>([&](auto v) {
        sums[row][v] = MultiplyAdd(left, right[v], sums[row][v]);
        SANDERLING_PIN(sums[row][v]);
      });
    });
  }

  const F32x4 min = LoadSplat(&strip.min);
  const F32x4 max = LoadSplat(&strip.max);
  const size_t c_stride = strip.c_stride;
  const size_t in_last = strip.columns - column - (kVectors - 1) * kLanes;
  float* c = strip.c + column;
  const auto store = [&](size_t count) SANDERLING_INLINE_LAMBDA {
    Unroll<kRows>([&](auto row) {
      Unroll<kVectors>([&](auto v) {
        StoreFirst(ClampKeepingNan(sums[row][v], min, max), c + v * kLanes,
                   v + 1 == kVectors ? count : kLanes);
      });
      c += c_stride;
    });
  };
  in_last >= kLanes ? store(kLanes) : store(in_last);
}

template <size_t kRows, bool kGathered>
void MultiplyStrip(const Strip& strip) {
  // Two multiply-add units of latency four need eight sums in flight, so few rows take more
  // columns.
  constexpr size_t kWide = kRows == 1 ? 6 : 4;
  size_t column = 0;
  if constexpr (kRows <= 2 && !kGathered) {
    for (; column + kWide * kLanes <= strip.columns; column += kWide * kLanes) {
      MultiplyTile<kRows, kWide, kGathered>(strip, column);
    }
  }
  for (; column + kLanes < strip.columns; column += kPanelColumns) {
    MultiplyTile<kRows, 2, kGathered>(strip, column);
  }
  if (column < strip.columns) MultiplyTile<kRows, 1, kGathered>(strip, column);
}

using StripFunction = void (*)(const Strip&);

// By the number of rows, less one.
template <bool kGathered>
constexpr auto kStripFunctions = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array<StripFunction, kTileRows>{&MultiplyStrip<kIndex + 1, kGathered>...};
}(std::make_index_sequence<kTileRows>());

// Low tiles leave the arithmetic units waiting, so the last few share the remaining rows evenly.
size_t NextTileRows(size_t remaining) {
  return remaining >= 3 * kTileRows ? kTileRows
                                    : CeilDivide(remaining, CeilDivide(remaining, kTileRows));
}

// For a product whose B fits the cache.
void MultiplyBlock(const Gemm& gemm) {
  const Epilogue& epilogue = gemm.epilogue != nullptr ? *gemm.epilogue : kNoEpilogue;
  const bool gathered = gemm.depth_offsets != nullptr;
  const auto& functions = gathered ? kStripFunctions<true> : kStripFunctions<false>;
  Strip strip{.depth_offsets = gemm.depth_offsets,
              .depth = gemm.depth,
              .b = gemm.b,
              .start = gemm.bias != nullptr ? gemm.bias : kZeros.data(),
              .start_stride = gemm.accumulate ? gemm.c_stride : 0,
              .start_step = gemm.accumulate || gemm.bias != nullptr ? 1U : 0U,
              .c_stride = gemm.c_stride,
              .columns = gemm.columns,
              .min = epilogue.min,
              .max = epilogue.max};
  size_t finished = 0;
  for (size_t row = 0; row < gemm.rows;) {
    const size_t rows = NextTileRows(gemm.rows - row);
    for (size_t i = 0; i < rows; ++i) {
      strip.a[i] = gemm.a + (gathered ? gemm.row_offsets[row + i] : (row + i) * gemm.a_stride);
    }
    strip.c = gemm.c + row * gemm.c_stride;
    if (gemm.accumulate) strip.start = strip.c;
    functions[rows - 1](strip);
    row += rows;

    if (epilogue.step_count == 0) continue;
    if (row < gemm.rows && (row - finished) * gemm.columns < kStepFloats) continue;
    ApplySteps(epilogue,
               {gemm.c + finished * gemm.c_stride, gemm.c_stride, gemm.first_row + finished,
                gemm.first_column, row - finished, gemm.columns});
    finished = row;
  }
}

}  // namespace

Gemm SliceRows(Gemm gemm, size_t row, size_t rows) {
  gemm.rows = rows;
  gemm.first_row += row;
  gemm.c += row * gemm.c_stride;
  if (gemm.row_offsets != nullptr) {
    gemm.row_offsets += row;
  } else {
    gemm.a += row * gemm.a_stride;
  }
  return gemm;
}

Gemm SliceColumns(Gemm gemm, size_t column, size_t columns) {
  gemm.columns = columns;
  gemm.first_column += column;
  gemm.c += column;
  gemm.b.data += column / kPanelColumns * gemm.b.panel_step;
  if (gemm.bias != nullptr) gemm.bias += column;
  return gemm;
}

void Multiply(const Gemm& gemm) {
  if (gemm.rows <= kTileRows || gemm.depth * gemm.columns <= kBlockFloats)
    return MultiplyBlock(gemm);
  const size_t block = RoundUp(CeilDivide(kBlockFloats, gemm.depth), 2 * kPanelColumns);
  for (size_t column = 0; column < gemm.columns; column += block) {
    MultiplyBlock(SliceColumns(gemm, column, std::min(block, gemm.columns - column)));
  }
}

void MultiplyInParallel(const Gemm& gemm) {
  // Each thread reads the whole of one operand and its share of the other, the larger.
  const bool by_rows = gemm.rows > gemm.columns;
  const size_t unit = by_rows ? kTileRows : kPanelColumns;
  const size_t total = by_rows ? gemm.rows : gemm.columns;
  const size_t cost = ItemCost({unit, gemm.depth, by_rows ? gemm.columns : gemm.rows});
  ParallelFor(CeilDivide(total, unit), cost, [&](size_t begin, size_t end, size_t) {
    const size_t first = begin * unit;
    const size_t count = std::min(end * unit, total) - first;
    Multiply(by_rows ? SliceRows(gemm, first, count) : SliceColumns(gemm, first, count));
  });
}

void ApplyEpilogue(const Epilogue& epilogue, const ResultBlock& block) {
  if (epilogue.min != kNoEpilogue.min || epilogue.max != kNoEpilogue.max) {
    const F32x4 min = Splat(epilogue.min);
    const F32x4 max = Splat(epilogue.max);
    const bool dense = block.stride == block.columns;
    const size_t length = dense ? block.rows * block.columns : block.columns;
    for (size_t row = 0; row < (dense ? 1 : block.rows); ++row) {
      float* x = block.data + row * block.stride;
      for (size_t i = 0; i < length; i += kLanes) {
        StoreFirst(ClampKeepingNan(Load4(x + i), min, max), x + i, length - i);
      }
    }
  }
  if (epilogue.step_count != 0) ApplySteps(epilogue, block);
}

}  // namespace sanderling
