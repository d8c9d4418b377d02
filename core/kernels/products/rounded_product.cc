// The weights are the unsigned operand of each dot product, and the activations the signed one. A
// weight of 4 bits fits the 7 that relaxed SIMD allows, and a group's 16 products in an int16.
#include "kernels/products/rounded_product.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/integer/dots.h"
#include "kernels/products/gemm.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

using enum DotForm;

constexpr hn::Full128<uint16_t> kU16;

// The activations that share a scale. 255 * 32767 * 32 is well within an int32.
constexpr size_t kMaxGroup = 32;
// Every block is a multiple of this, so the depth loop takes it in one turn.
constexpr size_t kTurn = 16;

// Eight sums, two vectors of weights, their mask, an activation and a product fill V8's registers.
constexpr size_t kTileRows = 4;

// One row waits for memory, which one core reads about 1.5 times as fast in four distant places at
// once as in one.
constexpr size_t kStreams = 4;

// The rows that pass by each panel in turn should stay in the second-level cache.
constexpr size_t kBandBytes = 128 * 1024;

// A group of activations as `scale * values`.
template <class Value>
struct Group {
  // What the sums start from, which centres the weights.
  int32_t start;
  float scale;
  float total;  // Of the activations, once rounded.
  int32_t padding;
  // Bytes are in the order in which a lane's weights come out.
  Value values[kMaxGroup];
};

template <DotForm kForm>
using GroupFor = Group<std::conditional_t<kForm == kPairs, int16_t, int8_t>>;

size_t GroupSize(const BlockFormat& format) {
  return format.block_size % kMaxGroup == 0 ? kMaxGroup : kTurn;
}

template <DotForm kForm>
void Round(const BlockProduct& product, const float* from, size_t count, GroupFor<kForm>& group) {
  float padded[kMaxGroup];
  if (count < kMaxGroup) {
    std::fill(std::copy_n(from, count, padded), padded + kMaxGroup, 0.0f);
    from = padded;
  }
  // As integers, a NaN is larger than any number, and so it reaches the scale.
  I32x4 largest = hn::Zero(kI32);
  for (size_t i = 0; i < kMaxGroup; i += kLanes) {
    largest = hn::Max(largest, hn::BitCast(kI32, hn::Abs(Load4(from + i))));
  }
  const F32x4 range = hn::BitCast(kF32, hn::MaxOfLanes(kI32, largest));
  // Below this the reciprocal would overflow.
  constexpr float kLeastRange = 1e-33f;
  const float step = product.rounding == Rounding::k8Bits ? 1.0f / INT8_MAX : 1.0f / INT16_MAX;
  const F32x4 scale = PseudoMax(range, Splat(kLeastRange)) * Splat(step);
  const F32x4 inverse = Splat(1) / scale;

  const bool has_nibbles = product.format.packed_bits() == 4;
  const auto order =
      has_nibbles
          ? hn::Dup128VecFromValues(kI8, 0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15)
          : hn::Dup128VecFromValues(kI8, 0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15);
  // Lanes 0 and 2 add up the even positions, which are the first two bytes of every word.
  I32x4 sums = hn::Zero(kI32);
  for (size_t i = 0; i < kMaxGroup; i += kTurn) {
    I32x4 values[kTurn / kLanes];
    Unroll<kTurn / kLanes>([&](auto v) {
      values[v] = hn::NearestInt(Load4(from + i + v * kLanes) * inverse);
      sums += values[v];
    });
    const I16x8 low = hn::OrderedDemote2To(kI16, values[0], values[1]);
    const I16x8 high = hn::OrderedDemote2To(kI16, values[2], values[3]);
    if constexpr (kForm == kPairs) {
      hn::StoreU(low, kI16, group.values + i);
      hn::StoreU(high, kI16, group.values + i + kTurn / 2);
    } else {
      hn::StoreU(hn::TableLookupBytes(hn::OrderedDemote2To(kI8, low, high), order), kI8,
                 group.values + i);
    }
  }
  sums += hn::Shuffle1032(sums);
  // A NaN rounds to any integer, so these may wrap. The scale then makes the result a NaN.
  const uint32_t even = hn::ExtractLane(sums, 0);
  const uint32_t odd = hn::ExtractLane(sums, 1);
  const bool is_centred = kForm == kSignedQuads && !has_nibbles;
  const uint32_t offset = is_centred ? 0 : -(1u << (product.format.bits - 1));
  group.start = static_cast<int32_t>(kForm == kNarrowQuads
                                         ? ((offset * even) & 0xFFFF) | ((offset * odd) << 16)
                                         : offset * (even + odd));
  group.scale = hn::GetLane(scale);
  group.total = group.scale * static_cast<float>(static_cast<int32_t>(even + odd));
}

// The weights that go with word `kStep` of the activations. Signed bytes are those with `mask`
// flipped.
template <DotForm kForm, size_t kBits, size_t kStep>
HWY_INLINE I32x4 Fields(const std::byte* from, hn::Vec128<uint16_t> mask) {
  auto weights = hn::LoadU(kU16, reinterpret_cast<const uint16_t*>(from));
  if constexpr (kStep > 0) weights = hn::ShiftRight<kStep * kBits>(weights);
  if constexpr (kForm != kPairs && kBits == 8) {
    weights = hn::Xor(weights, mask);
  } else if constexpr ((kStep + 1) * kBits < 16) {
    weights = hn::And(weights, mask);
  }
  return hn::BitCast(kI32, weights);
}

template <DotForm kForm>
HWY_INLINE I32x4 Accumulate(I32x4 weights, I32x4 word, I32x4 sums) {
  if constexpr (kForm == kNarrowQuads) {
    return hn::BitCast(kI32, hn::BitCast(kI16, sums) + SumsOfTwo(weights, word));
  } else {
    return AddDots<kForm>(weights, word, sums, hn::Zero(kI16));
  }
}

HWY_INLINE void AddTo(float* sums, F32x4 a, F32x4 b) {
  Store4(MultiplyAdd(a, b, Load4(sums)), sums);
}

// Adds one group of each of `kRows` rows times `weights` to `sums`. `scales` is their block's
// header.
template <DotForm kForm, size_t kBits, size_t kRows>
HWY_INLINE void MultiplyGroup(const GroupFor<kForm>* group, const std::byte* weights,
                              size_t group_bytes, const float* scales, hn::Vec128<uint16_t> mask,
                              float* sums) {
  constexpr size_t kSteps = (kForm == kPairs ? 16 : 8) / kBits;
  constexpr size_t kLoads = kTurn * kBits / 32;
  constexpr size_t kVectorBytes = kLanes * sizeof(uint32_t);
  I32x4 dots[kRows][2];
  Unroll<kRows>([&](auto row) { dots[row][0] = dots[row][1] = hn::Set(kI32, group[row].start); });
  const auto* words = reinterpret_cast<const std::byte*>(group->values);
  const std::byte* const end = weights + group_bytes;
#pragma clang loop unroll(disable)
  do {
    SANDERLING_OPAQUE(words);
    SANDERLING_OPAQUE(weights);
    Unroll<kLoads * kSteps>([&](auto i) SANDERLING_INLINE_LAMBDA {
      const std::byte* pair = weights + i / kSteps * 2 * kVectorBytes;
      const I32x4 left = Fields<kForm, kBits, i % kSteps>(pair, mask);
      const I32x4 right = Fields<kForm, kBits, i % kSteps>(pair + kVectorBytes, mask);
      Unroll<kRows>([&](auto row) SANDERLING_INLINE_LAMBDA {
        int32_t bits = 0;
        std::memcpy(&bits, words + row * sizeof(*group) + i * sizeof(bits), sizeof(bits));
        const I32x4 word = hn::Set(kI32, bits);
        dots[row][0] = Accumulate<kForm>(left, word, dots[row][0]);
        if constexpr (kRows > 1) SANDERLING_PIN(dots[row][0]);
        dots[row][1] = Accumulate<kForm>(right, word, dots[row][1]);
        if constexpr (kRows > 1) SANDERLING_PIN(dots[row][1]);
      });
    });
    words += kTurn * sizeof(group->values[0]);
    weights += kTurn * kBits;
  } while (weights != end);

  SANDERLING_OPAQUE(sums);
  Unroll<2 * kRows>([&](auto i) SANDERLING_INLINE_LAMBDA {
    I32x4 dot = dots[i / 2][i % 2];
    if constexpr (kForm == kNarrowQuads) dot = hn::SumsOf2(hn::BitCast(kI16, dot));
    AddTo(sums + i * kLanes, hn::ConvertTo(kF32, dot),
          Load4(scales + i % 2 * kLanes) * LoadSplat(&group[i / 2].scale));
  });
}

// Likewise, what the zero points of a block take away.
template <size_t kRows, class Value>
HWY_INLINE void AddOffsets(size_t bits, const Group<Value>* group, const float* scales,
                           float* sums) {
  const F32x4 middle = Splat(static_cast<float>(1 << (bits - 1)));
  Unroll<2 * kRows>([&](auto i) SANDERLING_INLINE_LAMBDA {
    const float* scale = scales + i % 2 * kLanes;
    AddTo(sums + i * kLanes, (middle - Load4(scale + kPanelColumns)) * Load4(scale),
          LoadSplat(&group[i / 2].total));
  });
}

// Adds `kRows` rows times `panel` to `sums`. The rows' groups are interleaved. One row may take
// `count` panels, which lie `step` bytes apart.
template <DotForm kForm, size_t kBits, size_t kRows>
HWY_NOINLINE void MultiplyTile(const BlockFormat& format, const GroupFor<kForm>* group,
                               const std::byte* panel, size_t count, size_t step,
                               uint16_t mask_bits, float* sums) {
  const auto mask = hn::Set(kU16, mask_bits);
  const size_t group_bytes = GroupSize(format) * kBits;
  const size_t header_bytes = format.header_bytes();
  const size_t block_bytes = format.block_bytes();
  const bool has_zero_points = format.has_zero_points;
  const std::byte* const end = panel + format.blocks() * block_bytes;
#pragma clang loop unroll(disable)
  for (size_t offset = header_bytes; panel != end; group += kRows) {
    const std::byte* header = panel;
    float* to = sums;
#pragma clang loop unroll(disable)
    do {
      const auto* scales = reinterpret_cast<const float*>(header);
      MultiplyGroup<kForm, kBits, kRows>(group, header + offset, group_bytes, scales, mask, to);
      if (has_zero_points) AddOffsets<kRows>(format.bits, group, scales, to);
      header += step;
      to += kPanelColumns;
    } while (kRows == 1 && to != sums + count * kPanelColumns);
    offset += group_bytes;
    if (offset == block_bytes) {
      panel += block_bytes;
      offset = header_bytes;
    }
  }
}

// Whole tiles come first, and each row that is left is a tile of its own.
size_t TileRows(const BlockProduct& product, size_t row) {
  return row < product.rows / kTileRows * kTileRows ? kTileRows : 1;
}

template <DotForm kForm>
void RoundRows(const BlockProduct& product, size_t groups) {
  const BlockFormat& format = product.format;
  const size_t size = GroupSize(format);
  ParallelFor(product.rows, ItemCost({format.depth, 16}), [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) {
      const size_t height = TileRows(product, row);
      auto* group = reinterpret_cast<GroupFor<kForm>*>(product.scratch) +
                    (row - row % height) * groups + row % height;
      for (size_t i = 0; i < groups; ++i, group += height) {
        const size_t first = std::min(i * size, format.depth);
        Round<kForm>(product, product.a + row * format.depth + first,
                     std::min(size, format.depth - first), *group);
      }
    }
  });
}

template <DotForm kForm, size_t kBits>
void MultiplyIn(const BlockProduct& product) {
  const BlockFormat& format = product.format;
  const size_t groups = format.padded_depth() / GroupSize(format);
  RoundRows<kForm>(product, groups);

  const uint16_t mask = kForm == kPairs         ? (1 << kBits) - 1
                        : kBits == 4            ? 0x0F0F
                        : kForm == kSignedQuads ? 0x8080
                                                : 0;
  // One instruction serves both forms of quads.
  constexpr DotForm kTileForm = kRelaxedSimd && kForm == kSignedQuads ? kUnsignedQuads : kForm;
  const auto* rounded = reinterpret_cast<const GroupFor<kForm>*>(product.scratch);
  const size_t panel_bytes = format.blocks() * format.block_bytes();
  const size_t band = RoundUp(CeilDivide(kBandBytes, groups * sizeof(*rounded)), kTileRows);
  // Several rows and one panel, or one row and `count` panels that are `gap` apart.
  const auto multiply_tile = [&](size_t row, size_t panel, size_t count, size_t gap) {
    const bool is_tall = TileRows(product, row) > 1;
    const size_t parts = is_tall ? kTileRows : count;
    const auto column_of = [&](size_t part) {
      return (panel + (is_tall ? 0 : part * gap)) * kPanelColumns;
    };
    float sums[std::max(kTileRows, kStreams) * kPanelColumns];
    for (size_t i = 0; i < 2 * parts; ++i) {
      Store4(product.bias ? Load4(product.bias + column_of(i / 2) + i % 2 * kLanes) : Splat(0),
             sums + i * kLanes);
    }
    (is_tall ? MultiplyTile<kTileForm, kBits, kTileRows>
             : MultiplyTile<kTileForm, kBits, 1>)(format, rounded + row * groups,
                                                  product.packed + panel * panel_bytes, count,
                                                  gap * panel_bytes, mask, sums);
    for (size_t i = 0; i < parts; ++i) {
      const size_t left = format.columns - column_of(i);
      float* c = product.c + (row + (is_tall ? i : 0)) * format.columns + column_of(i);
      StoreFirst(Load4(sums + i * kPanelColumns), c, left);
      if (left > kLanes)
        StoreFirst(Load4(sums + i * kPanelColumns + kLanes), c + kLanes, left - kLanes);
    }
  };
  const size_t cost = ItemCost({product.rows + 1, format.depth, kPanelColumns / 2});
  ParallelFor(format.panels(), cost, [&](size_t begin, size_t end, size_t) {
    const size_t column = begin * kPanelColumns;
    const size_t gap = CeilDivide(end - begin, product.rows < kTileRows ? kStreams : 1);
    for (size_t first = 0; first < product.rows; first += band) {
      const size_t last = std::min(first + band, product.rows);
      for (size_t panel = begin; panel < begin + gap; ++panel) {
        for (size_t row = first; row < last; row += TileRows(product, row)) {
          multiply_tile(row, panel, CeilDivide(end - panel, gap), gap);
        }
      }
      ApplyEpilogue(*product.epilogue,
                    {product.c + first * format.columns + column, format.columns, first, column,
                     last - first, std::min(end * kPanelColumns, format.columns) - column});
    }
  });
}

template <DotForm kForm>
void MultiplyIn(const BlockProduct& product) {
  if (product.format.packed_bits() == 4) return MultiplyIn<kForm, 4>(product);
  // Two products of whole bytes may saturate an int16.
  MultiplyIn<kForm == kNarrowQuads ? kPairs : kForm, 8>(product);
}

}  // namespace

size_t RoundedBytes(const BlockFormat& format, size_t rows) {
  return CheckedBytes({rows, format.padded_depth() / GroupSize(format), sizeof(Group<int16_t>)});
}

void MultiplyRounded(const BlockProduct& product) {
#if defined(__wasm_relaxed_simd__) || !defined(__wasm__)
  if (product.rounding == Rounding::k8Bits) {
    if (product.form == kNarrowQuads) return MultiplyIn<kNarrowQuads>(product);
    if (product.form == kUnsignedQuads) return MultiplyIn<kUnsignedQuads>(product);
    if (product.form == kSignedQuads) return MultiplyIn<kSignedQuads>(product);
  }
#endif
  MultiplyIn<kPairs>(product);
}

}  // namespace sanderling
