#include "kernels/products/gemm.h"

#include <algorithm>
#include <array>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/products/sparse_rows.h"
#include "kernels/products/work_blocks.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// V8 has 15 vector registers on x86-64. Six rows of two vectors take 12, B takes two and A one.
// Plain SIMD needs one more for the product before it is added.
// A native build has the taller tile, and with it every lower one, so that the sanitizers see all.
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
constexpr size_t kTileRows = 5;
#else
constexpr size_t kTileRows = 6;
#endif

// On 64-bit Arm it has 28, for five rows of four vectors. That is enough sums for four multiply-add
// units, and a third fewer loads for each.
constexpr size_t kWideTileRows = 5;
static_assert(kWideTileRows <= kTileRows);

// A block of B is read once for each tile of rows, so it should stay in the second-level cache:
// this is half of the smallest common one.
constexpr size_t kBlockFloats = 256 * 1024 / sizeof(float);

// The epilogue's steps run on about this much of C at a time: a quarter of a first-level cache.
constexpr size_t kStepFloats = 2048;

// Read in place, each row of A costs an addition at every step of the depth, and a processor that
// starts four instructions a cycle falls a fifth behind its multiply-add units. So for this many
// columns the rows are staged: copied to a constant distance apart, where one pointer serves all.
constexpr size_t kMinColumnsToStage = 32;
constexpr size_t kMinRowsToStage = 3;
// With a line more, which keeps the rows in different sets of the cache.
constexpr size_t kMaxStagedDepth = 512;
constexpr size_t kStagedStride = kMaxStagedDepth + kLineFloats;

// How a tile finds the elements of A.
enum class Access : uint8_t { kInPlace, kGathered, kStaged };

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
template <size_t kRows, size_t kVectors, Access kAccess>
HWY_INLINE void MultiplyTile(const Strip& strip, size_t column) {
  F32x4 sums[kRows][kVectors];
  const float* start = strip.start + column * strip.start_step;
  Unroll<kRows>([&](auto row) {
    Unroll<kVectors>([&](auto v) { sums[row][v] = Load4(start + v * kLanes); });
    start += strip.start_stride;
  });

  const size_t panel_step = strip.b.panel_step;
  const size_t depth_step = strip.b.depth_step;
  const float* b = strip.b.data + column / kPanelColumns * panel_step;
  const auto add_step = [&](const auto& element_of) SANDERLING_INLINE_LAMBDA {
    SANDERLING_OPAQUE(b);
    F32x4 right[kVectors];
    Unroll<kVectors>([&](auto v) { right[v] = Load4(b + v / 2 * panel_step + v % 2 * kLanes); });
    Unroll<kRows>([&](auto row) {
      const F32x4 left = LoadSplat(element_of(row));
      Unroll<kVectors>([&](auto v) {
        sums[row][v] = MultiplyAdd(left, right[v], sums[row][v]);
        SANDERLING_PIN(sums[row][v]);
      });
    });
    b += depth_step;
  };
  const size_t depth = strip.depth;
  if constexpr (kAccess == Access::kStaged) {
    const float* a = strip.a[0];
#pragma clang loop unroll(disable)
    for (const float* end = a + depth; a != end; ++a) {
      SANDERLING_OPAQUE(a);
      add_step([&](size_t row) { return a + row * kStagedStride; });
    }
  } else {
    const float* a[kRows];
    Unroll<kRows>([&](auto row) { a[row] = strip.a[row]; });
    const uint32_t* depth_offsets = strip.depth_offsets;
#pragma clang loop unroll(disable)
    for (size_t k = 0; k != depth; ++k) {
      const size_t offset = kAccess == Access::kGathered ? depth_offsets[k] : k;
      add_step([&](size_t row) { return a[row] + offset; });
    }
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

// From `column` on, one panel at a time.
template <size_t kRows, Access kAccess>
HWY_NOINLINE void MultiplyPanels(const Strip& strip, size_t column) {
  for (; column + kLanes < strip.columns; column += kPanelColumns) {
    MultiplyTile<kRows, 2, kAccess>(strip, column);
  }
  if (column < strip.columns) MultiplyTile<kRows, 1, kAccess>(strip, column);
}

template <size_t kRows, Access kAccess, Registers kRegisters>
void MultiplyStrip(const Strip& strip) {
  // Two multiply-add units of latency four need eight sums in flight, so few rows take more
  // columns.
  constexpr size_t kWide = kRows == 1 ? 6 : 4;
  size_t column = 0;
  if constexpr (kRegisters == Registers::k32 || (kRows <= 2 && kAccess == Access::kInPlace)) {
    for (; column + kWide * kLanes <= strip.columns; column += kWide * kLanes) {
      MultiplyTile<kRows, kWide, kAccess>(strip, column);
    }
  }
  MultiplyPanels<kRows, kAccess>(strip, column);
}

using StripFunction = void (*)(const Strip&);

// By the number of rows, less one.
template <Access kAccess, Registers kRegisters = Registers::k16>
constexpr auto kStripFunctions = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array<StripFunction, kTileRows>{&MultiplyStrip<kIndex + 1, kAccess, kRegisters>...};
}(std::make_index_sequence<kRegisters == Registers::k32 ? kWideTileRows : kTileRows>());

// How many elements one vector loads from `offsets[0]`, of the `count` that are left.
size_t Neighbours(const uint32_t* offsets, size_t count) {
  size_t found = 1;
  while (found < kLanes && found < count && offsets[found] == offsets[0] + found) ++found;
  return found;
}

// Copies all of a tile's rows, so those that the strip lacks must point at others.
void Stage(Strip& strip, float* staged) {
  const auto rows = strip.a;
  const uint32_t* offsets = strip.depth_offsets;
  const size_t depth = strip.depth;
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < depth; k += offsets ? Neighbours(offsets + k, depth - k) : kLanes) {
    const size_t offset = offsets ? offsets[k] : k;
    float* to = staged + k;
    SANDERLING_OPAQUE(to);
    Unroll<kTileRows>(
        [&](auto row) { Store4(Load4(rows[row] + offset), to + row * kStagedStride); });
  }
  strip.a[0] = staged;
}

bool Stages(const Gemm& gemm) {
  return gemm.rows >= kMinRowsToStage && gemm.columns >= kMinColumnsToStage;
}

// Low tiles leave the arithmetic units waiting, so the last few share the remaining rows evenly.
size_t NextTileRows(size_t remaining, size_t most) {
  return remaining >= 3 * most ? most : CeilDivide(remaining, CeilDivide(remaining, most));
}

// For a product whose B fits the cache, and whose depth fits the stage if it uses one.
void MultiplyBlock(const Gemm& gemm) {
  const Epilogue& epilogue = gemm.epilogue != nullptr ? *gemm.epilogue : kNoEpilogue;
  const bool gathered = gemm.depth_offsets != nullptr;
  const bool stages = Stages(gemm);
  const bool is_wide = stages && gemm.registers == Registers::k32;
  const auto& functions = is_wide    ? kStripFunctions<Access::kStaged, Registers::k32>
                          : stages   ? kStripFunctions<Access::kStaged>
                          : gathered ? kStripFunctions<Access::kGathered>
                                     : kStripFunctions<Access::kInPlace>;
  alignas(kLineFloats * sizeof(float)) float staged[kTileRows * kStagedStride];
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
    const size_t rows = NextTileRows(gemm.rows - row, is_wide ? kWideTileRows : kTileRows);
    for (size_t i = 0; i < kTileRows; ++i) {
      const size_t index = row + std::min(i, rows - 1);
      strip.a[i] = gemm.a + (gathered ? gemm.row_offsets[index] : index * gemm.a_stride);
    }
    if (stages) Stage(strip, staged);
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

// The size of the fewest equal parts of `total` that are no larger than about `limit`.
size_t EvenPart(size_t total, size_t limit, size_t multiple) {
  return RoundUp(CeilDivide(total, CeilDivide(total, limit)), multiple);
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

Gemm SliceDepth(Gemm gemm, size_t k, size_t depth) {
  if (k > 0) gemm.accumulate = true;
  if (k + depth < gemm.depth) gemm.epilogue = nullptr;
  gemm.depth = depth;
  gemm.b.data += k * gemm.b.depth_step;
  if (gemm.depth_offsets != nullptr) {
    gemm.depth_offsets += k;
  } else {
    gemm.a += k;
  }
  return gemm;
}

void Multiply(const Gemm& gemm) {
  const bool is_deep = Stages(gemm) && gemm.depth > kMaxStagedDepth;
  if (!is_deep && (gemm.rows <= kTileRows || gemm.depth * gemm.columns <= kBlockFloats))
    return MultiplyBlock(gemm);
  const size_t depth = is_deep ? EvenPart(gemm.depth, kMaxStagedDepth, kLanes) : gemm.depth;
  const size_t columns = EvenPart(gemm.columns, CeilDivide(kBlockFloats, depth), 2 * kPanelColumns);
  for (size_t column = 0; column < gemm.columns; column += columns) {
    const Gemm block = SliceColumns(gemm, column, std::min(columns, gemm.columns - column));
    for (size_t k = 0; k < gemm.depth; k += depth) {
      MultiplyBlock(SliceDepth(block, k, std::min(depth, gemm.depth - k)));
    }
  }
}

void MultiplyInParallel(const Gemm& gemm) {
  // Each thread reads the whole of one operand and its share of the other, the larger.
  const bool by_rows = gemm.rows > gemm.columns;
  const size_t unit = by_rows ? kTileRows : kPanelColumns;
  const size_t total = by_rows ? gemm.rows : gemm.columns;
  // Decided before the work is shared, so that the number of threads has no say in it.
  const bool is_sparse = gemm.may_skip_zeros && HasSparseRows(gemm);
  const size_t cost = ItemCost({unit, gemm.depth, by_rows ? gemm.columns : gemm.rows});
  ParallelFor(CeilDivide(total, unit), cost, [&](size_t begin, size_t end, size_t) {
    const size_t first = begin * unit;
    const size_t count = std::min(end * unit, total) - first;
    const Gemm part = by_rows ? SliceRows(gemm, first, count) : SliceColumns(gemm, first, count);
    const size_t sparse = is_sparse ? part.columns - part.columns % kPanelColumns : 0;
    if (sparse > 0) MultiplySparseRows(SliceColumns(part, 0, sparse));
    if (sparse < part.columns) Multiply(SliceColumns(part, sparse, part.columns - sparse));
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
