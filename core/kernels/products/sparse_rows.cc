// A tile is one row of A, so that it can follow that row's own list of terms. It then has a load of
// B for each multiply-add, which only the first-level cache can serve: so a block of B is copied
// there, and many rows pass over it.
#include "kernels/products/sparse_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/checked.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// Twelve sums leave V8 a register for each operand, and this deep their block of B takes 24 KB.
constexpr size_t kMaxPanels = 6;
constexpr size_t kBlockDepth = 128;

constexpr size_t kBlockRows = 200;

// Against a dense tile: a term takes this much longer, copying a block of B takes as long as this
// many rows, listing a row's terms as this many columns, and starting a tile as this much depth.
constexpr double kTermCost = 1.45;
constexpr double kCopyRows = 3;
constexpr double kListColumns = 22;
constexpr double kStartDepth = 6;

constexpr size_t kSampledGroups = 32;

// The places of the set bits of a byte, one to a byte.
constexpr auto kSetBits = [] {
  std::array<uint64_t, 1 << kTermGroup> table{};
  for (size_t mask = 0; mask < table.size(); ++mask) {
    for (size_t bit = kTermGroup; bit-- > 0;) {
      if ((mask >> bit & 1) != 0) table[mask] = table[mask] << 8 | bit;
    }
  }
  return table;
}();

const float* RowOf(const Gemm& gemm, size_t row) {
  return gemm.a + (gemm.row_offsets != nullptr ? gemm.row_offsets[row] : row * gemm.a_stride);
}

// A bit for each of a group of elements that is not zero.
HWY_INLINE uint32_t NonzeroBits(const float* group) {
  const auto bits = [](const float* from) {
    return hn::BitsFromMask(kF32, Load4(from) != Splat(0));
  };
  return bits(group) | bits(group + kLanes) << kLanes;
}

// The terms of one row within a block of the depth.
struct Terms {
  uint8_t count;
  uint8_t places[kBlockDepth + kTermGroup - 1];  // With a 0 after the last.
};

void ListTerms(const float* row, const uint32_t* offsets, size_t depth, Terms& terms) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  size_t count = 0;
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < depth; k += kTermGroup) {
    const uint32_t inside = (1U << std::min(depth - k, kTermGroup)) - 1;
    const uint32_t bits = NonzeroBits(row + offsets[k]) & inside;
    const uint64_t places = kSetBits[bits] + k * kEachByte;
    std::memcpy(terms.places + count, &places, sizeof(places));
    count += std::popcount(bits);
  }
  terms.count = count;
  terms.places[count] = 0;
}

// Adds the listed terms to all the rows of `gemm`, whose columns are `kPanels` panels.
template <size_t kPanels>
void MultiplyBlock(const Gemm& gemm, const Terms* terms, const uint32_t* offsets) {
  constexpr size_t kVectors = kPanels * kPanelColumns / kLanes;
  alignas(64) F32x4 block[kBlockDepth][kVectors];
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < gemm.depth; ++k) {
    const float* from = gemm.b.data + k * gemm.b.depth_step;
    Unroll<kVectors>(
        [&](auto v) { block[k][v] = Load4(from + v / 2 * gemm.b.panel_step + v % 2 * kLanes); });
  }

  static constexpr float kZeros[kMaxPanels * kPanelColumns] = {};
  static constexpr Epilogue kNothing;
  const Epilogue& epilogue = gemm.epilogue != nullptr ? *gemm.epilogue : kNothing;
  for (size_t row = 0; row < gemm.rows; ++row) {
    const float* a = RowOf(gemm, row);
    float* c = gemm.c + row * gemm.c_stride;
    const float* start = gemm.accumulate ? c : gemm.bias != nullptr ? gemm.bias : kZeros;
    SANDERLING_OPAQUE(start);
    F32x4 sums[kVectors];
    Unroll<kVectors>([&](auto v) { sums[v] = Load4(start + v * kLanes); });
    const uint8_t* place = terms[row].places;
    // A term is looked up one turn ahead, or its loads would wait for three others in a row.
    const float* next_left = a + offsets[*place];
    const F32x4* next_right = block[*place];
#pragma clang loop unroll(disable)
    for (const uint8_t* end = place + terms[row].count; place != end;) {
      const F32x4 left = LoadSplat(next_left);
      const F32x4* right = next_right;
      const size_t next = *++place;
      next_left = a + offsets[next];
      next_right = block[next];
      SANDERLING_OPAQUE(next_left);
      SANDERLING_OPAQUE(next_right);
      Unroll<kVectors>([&](auto v) {
        sums[v] = MultiplyAdd(left, right[v], sums[v]);
        SANDERLING_PIN(sums[v]);
      });
    }
    const F32x4 min = LoadSplat(&epilogue.min);
    const F32x4 max = LoadSplat(&epilogue.max);
    Unroll<kVectors>([&](auto v) { Store4(ClampKeepingNan(sums[v], min, max), c + v * kLanes); });
  }
}

// For at most kBlockRows rows, and at most kBlockDepth of the depth.
void MultiplyListed(const Gemm& gemm) {
  uint32_t offsets[kBlockDepth];
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t k = 0; k < gemm.depth; ++k) {
    offsets[k] = gemm.depth_offsets != nullptr ? gemm.depth_offsets[k] : k;
  }
  Terms terms[kBlockRows];
  for (size_t row = 0; row < gemm.rows; ++row) {
    ListTerms(RowOf(gemm, row), offsets, gemm.depth, terms[row]);
  }
  for (size_t column = 0; column < gemm.columns;) {
    const size_t left = (gemm.columns - column) / kPanelColumns;
    // Fewer than four would leave the arithmetic units waiting, so the last blocks share evenly.
    const size_t even = CeilDivide(left, CeilDivide(left, kMaxPanels));
    const size_t panels = even >= kMaxPanels - 2 ? even : 1;
    const Gemm part = SliceColumns(gemm, column, panels * kPanelColumns);
    const auto multiply = panels == 6   ? MultiplyBlock<6>
                          : panels == 5 ? MultiplyBlock<5>
                          : panels == 4 ? MultiplyBlock<4>
                                        : MultiplyBlock<1>;
    multiply(part, terms, offsets);
    column += part.columns;
    if (part.epilogue == nullptr) continue;
    ApplySteps(*part.epilogue,
               {part.c, part.c_stride, part.first_row, part.first_column, part.rows, part.columns});
  }
}

}  // namespace

bool HasSparseRows(const Gemm& gemm) {
  if (gemm.rows < kSampledGroups || gemm.depth < kTermGroup || gemm.columns == 0) return false;
  const auto over = [](double cost, size_t size) { return cost / static_cast<double>(size); };
  const double spare = 1 - over(kCopyRows, std::min(gemm.rows, kBlockRows)) -
                       over(kListColumns, gemm.columns) -
                       over(kStartDepth, std::min(gemm.depth, kBlockDepth));
  if (spare <= 0) return false;
  size_t nonzeros = 0;
  for (size_t i = 0; i < kSampledGroups; ++i) {
    // Rows in order, and places within them that a prime scatters.
    const size_t k = i * 13 % (gemm.depth / kTermGroup) * kTermGroup;
    const float* row = RowOf(gemm, i * (gemm.rows / kSampledGroups));
    nonzeros += std::popcount(NonzeroBits(row + (gemm.depth_offsets ? gemm.depth_offsets[k] : k)));
  }
  return kTermCost * static_cast<double>(nonzeros) < spare * kSampledGroups * kTermGroup;
}

void MultiplySparseRows(const Gemm& gemm) {
  const size_t rows = CeilDivide(gemm.rows, CeilDivide(gemm.rows, kBlockRows));
  const size_t depth =
      RoundUp(CeilDivide(gemm.depth, CeilDivide(gemm.depth, kBlockDepth)), kTermGroup);
  for (size_t row = 0; row < gemm.rows; row += rows) {
    const Gemm band = SliceRows(gemm, row, std::min(rows, gemm.rows - row));
    for (size_t k = 0; k < gemm.depth; k += depth) {
      MultiplyListed(SliceDepth(band, k, std::min(depth, gemm.depth - k)));
    }
  }
}

}  // namespace sanderling
