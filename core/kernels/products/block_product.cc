// Within a block, a pair of vectors holds the next few weights of all eight columns, with a column
// in each 32-bit lane. Field `j` of the lane's low and high halves are neighbours along the depth,
// so one shift and one mask give the operand of a 16-bit dot product, and no sum crosses lanes.
#include "kernels/products/block_product.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/products/gemm.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

constexpr hn::Full128<int16_t> kI16;
constexpr hn::Full128<uint16_t> kU16;
constexpr size_t kPairBytes = kPanelColumns * sizeof(uint32_t);

// Per weight, a rounded row takes about 0.45 instructions. Unpacking to floats takes 1, and then
// 0.27 for each row.
constexpr size_t kMaxRoundedRows = 5;

// Unpacked together, so that a pass over the activations serves 32 columns.
constexpr size_t kPanelsAtOnce = 4;

// The activations that share a scale. 255 * 32767 * 32 is well within an int32.
constexpr size_t kMaxGroup = 32;

size_t PackedBits(const BlockFormat& format) { return std::max<size_t>(format.bits, 4); }
size_t HeaderBytes(const BlockFormat& format) {
  return (format.has_zero_points ? 2 : 1) * kPairBytes;
}
size_t GroupSize(const BlockFormat& format) {
  return format.block_size % kMaxGroup == 0 ? kMaxGroup : 16;
}
size_t PaddedDepth(const BlockFormat& format) { return format.blocks() * format.block_size; }
bool Rounds(const BlockProduct& product) {
  return product.may_round && product.rows <= kMaxRoundedRows &&
         product.format.codebook == Codebook::kIntegers;
}

// Four columns of the header of a block.
F32x4 ZeroPoints(const BlockFormat& format, const float* scales) {
  return format.has_zero_points ? Load4(scales + kPanelColumns)
                                : Splat(static_cast<float>(1 << (format.bits - 1)));
}

// A group of activations as `scale * values`.
struct RoundedGroup {
  int16_t values[kMaxGroup];
  float scale;
  float sum;  // Of the values.
};

void RoundGroup(const float* from, size_t count, RoundedGroup& group) {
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
  const F32x4 scale = hn::Mul(PseudoMax(range, Splat(kLeastRange)), Splat(1.0f / INT16_MAX));
  const F32x4 inverse = hn::Div(Splat(1), scale);
  I32x4 sum = hn::Zero(kI32);
  for (size_t i = 0; i < kMaxGroup; i += 2 * kLanes) {
    const I32x4 low = hn::NearestInt(hn::Mul(Load4(from + i), inverse));
    const I32x4 high = hn::NearestInt(hn::Mul(Load4(from + i + kLanes), inverse));
    const auto values = hn::OrderedDemote2To(kI16, low, high);
    hn::StoreU(values, kI16, group.values + i);
    sum = hn::Add(sum, hn::WidenMulPairwiseAdd(kI32, values, hn::Set(kI16, 1)));
  }
  group.scale = hn::GetLane(scale);
  group.sum = static_cast<float>(hn::ReduceSum(kI32, sum));
}

// Fields `kField` of both halves of each lane.
template <size_t kBits, size_t kField>
HWY_INLINE hn::Vec128<int16_t> Fields(hn::Vec128<uint16_t> weights, hn::Vec128<uint16_t> mask) {
  if constexpr (kField > 0) weights = hn::ShiftRight<kField * kBits>(weights);
  if constexpr ((kField + 1) * kBits < 16) weights = hn::And(weights, mask);
  return hn::BitCast(kI16, weights);
}

template <size_t kBits>
void MultiplyRounded(const BlockFormat& format, const RoundedGroup* group, const std::byte* panel,
                     F32x4 (&sums)[2]) {
  constexpr size_t kFields = 16 / kBits;
  static constexpr uint16_t kMask = (1 << kBits) - 1;
  const uint16_t* mask_address = &kMask;
  SANDERLING_OPAQUE(mask_address);
  const auto mask = hn::Set(kU16, *mask_address);
  const size_t group_size = GroupSize(format);
  const size_t groups_per_block = format.block_size / group_size;
  const size_t header_bytes = HeaderBytes(format);
  F32x4 left_sum = sums[0];
  F32x4 right_sum = sums[1];
  for (size_t blocks = format.blocks(); blocks > 0; --blocks) {
    const auto* scales = reinterpret_cast<const float*>(panel);
    panel += header_bytes;
#pragma clang loop unroll(disable)
    for (const RoundedGroup* last = group + groups_per_block; group != last; ++group) {
      I32x4 left = hn::Zero(kI32);
      I32x4 right = left;
#pragma clang loop unroll(disable)
      for (const int16_t* x = group->values; x != group->values + group_size; x += 2 * kFields) {
        const auto* words = reinterpret_cast<const uint16_t*>(panel);
        const auto left_weights = hn::LoadU(kU16, words);
        const auto right_weights = hn::LoadU(kU16, words + 8);
        Unroll<kFields>([&](auto field) SANDERLING_INLINE_LAMBDA {
          int32_t two = 0;
          std::memcpy(&two, x + 2 * field, sizeof(two));
          const auto pair = hn::BitCast(kI16, hn::Set(kI32, two));
          left = hn::Add(
              left, hn::WidenMulPairwiseAdd(kI32, Fields<kBits, field>(left_weights, mask), pair));
          right = hn::Add(right, hn::WidenMulPairwiseAdd(
                                     kI32, Fields<kBits, field>(right_weights, mask), pair));
        });
        panel += kPairBytes;
      }
      const auto add = [&](F32x4 sum, I32x4 dots, const float* header) {
        const F32x4 centered = MultiplySubtract(ZeroPoints(format, header), LoadSplat(&group->sum),
                                                hn::ConvertTo(kF32, dots));
        return MultiplyAdd(centered, hn::Mul(Load4(header), LoadSplat(&group->scale)), sum);
      };
      left_sum = add(left_sum, left, scales);
      right_sum = add(right_sum, right, scales + kLanes);
    }
  }
  sums[0] = left_sum;
  sums[1] = right_sum;
}

// To the floats of a packed panel of gemm.h, with the padded depth.
template <size_t kBits>
void Unpack(const BlockFormat& format, const std::byte* panel, float* to) {
  constexpr size_t kFields = 16 / kBits;
  const I32x4 mask = hn::Set(kI32, (1 << kBits) - 1);
  for (size_t block = 0; block < format.blocks(); ++block) {
    for (size_t side = 0; side < kPanelColumns; side += kLanes) {
      const float* header = reinterpret_cast<const float*>(panel) + side;
      const F32x4 scale = Load4(header);
      const F32x4 zero = ZeroPoints(format, header);
      const auto* words = reinterpret_cast<const int32_t*>(panel + HeaderBytes(format)) + side;
#pragma clang loop unroll(disable)
      for (size_t k = 0; k < format.block_size; k += 2 * kFields, words += kPanelColumns) {
        const I32x4 weights = hn::LoadU(kI32, words);
        Unroll<2 * kFields>([&](auto i) SANDERLING_INLINE_LAMBDA {
          const I32x4 field = hn::And(hn::ShiftRight<i % 2 * 16 + i / 2 * kBits>(weights), mask);
          Store4(hn::Mul(hn::Sub(hn::ConvertTo(kF32, field), zero), scale),
                 to + (k + i) * kPanelColumns + side);
        });
      }
    }
    panel += format.block_bytes();
    to += format.block_size * kPanelColumns;
  }
}

// Likewise. Each of a float's four bytes is looked up for 16 codes at once.
void UnpackCodes(const BlockFormat& format, const std::byte* panel, float* to) {
  constexpr hn::Full128<uint8_t> kU8;
  hn::Vec128<uint8_t> tables[4];
  hn::LoadInterleaved4(kU8, reinterpret_cast<const uint8_t*>(ValuesOf(format.codebook).data()),
                       tables[0], tables[1], tables[2], tables[3]);
  // From four columns of four bytes to four bytes of four columns.
  const auto by_byte =
      hn::Dup128VecFromValues(kU8, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  for (size_t block = 0; block < format.blocks(); ++block) {
    const auto* scales = reinterpret_cast<const float*>(panel);
    const auto* bytes = reinterpret_cast<const uint8_t*>(panel + HeaderBytes(format));
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < format.block_size / 4; ++i) {
      const size_t side = i % 2 * kLanes;
      const F32x4 scale = Load4(scales + side);
      const auto codes = hn::TableLookupBytes(hn::LoadU(kU8, bytes + i * 16), by_byte);
      Unroll<2>([&](auto nibble) SANDERLING_INLINE_LAMBDA {
        const auto at = nibble == 0 ? hn::And(codes, hn::Set(kU8, 15)) : hn::ShiftRight<4>(codes);
        const auto plane = [&](size_t byte) { return hn::TableLookupBytes(tables[byte], at); };
        float* rows = to + (i / 2 * 8 + 2 * nibble) * kPanelColumns + side;
        // A lane's bytes start at its weights 0, 4, 1 and 5.
        const auto store = [&](auto low, auto high, size_t row) SANDERLING_INLINE_LAMBDA {
          Store4(hn::BitCast(kF32, hn::ZipLower(low, high)) * scale, rows + row * kPanelColumns);
          Store4(hn::BitCast(kF32, hn::InterleaveUpper(kU16, low, high)) * scale,
                 rows + (row + 4) * kPanelColumns);
        };
        store(hn::ZipLower(kU16, plane(0), plane(1)), hn::ZipLower(kU16, plane(2), plane(3)), 0);
        store(hn::ZipUpper(kU16, plane(0), plane(1)), hn::ZipUpper(kU16, plane(2), plane(3)), 1);
      });
    }
    panel += format.block_bytes();
    to += format.block_size * kPanelColumns;
  }
}

void MultiplyFewRows(const BlockProduct& product) {
  const BlockFormat& format = product.format;
  const size_t group_size = GroupSize(format);
  const size_t groups = PaddedDepth(format) / group_size;
  auto* rounded = reinterpret_cast<RoundedGroup*>(product.scratch);
  for (size_t i = 0; i < product.rows * groups; ++i) {
    const size_t first = std::min(i % groups * group_size, format.depth);
    RoundGroup(product.a + i / groups * format.depth + first,
               std::min(group_size, format.depth - first), rounded[i]);
  }
  const auto multiply = PackedBits(format) == 4 ? MultiplyRounded<4> : MultiplyRounded<8>;
  const size_t cost = ItemCost({product.rows, format.depth, 2 * kPanelColumns});
  ParallelFor(format.panels(), cost, [&](size_t begin, size_t end, size_t) {
    for (size_t panel = begin; panel < end; ++panel) {
      const size_t column = panel * kPanelColumns;
      for (size_t row = 0; row < product.rows; ++row) {
        F32x4 sums[2] = {hn::Zero(kF32), hn::Zero(kF32)};
        for (size_t i = 0; i < 2 && product.bias != nullptr; ++i)
          sums[i] = Load4(product.bias + column + i * kLanes);
        multiply(format, rounded + row * groups,
                 product.packed + panel * format.blocks() * format.block_bytes(), sums);
        float* c = product.c + row * format.columns + column;
        const size_t left = format.columns - column;
        StoreFirst(sums[0], c, left);
        if (left > kLanes) StoreFirst(sums[1], c + kLanes, left - kLanes);
      }
    }
    const size_t first = begin * kPanelColumns;
    ApplyEpilogue(*product.epilogue, {product.c + first, format.columns, 0, first, product.rows,
                                      std::min(end * kPanelColumns, format.columns) - first});
  });
}

void MultiplyManyRows(const BlockProduct& product) {
  const BlockFormat& format = product.format;
  const size_t panel_floats = PaddedDepth(format) * kPanelColumns;
  const auto unpack = format.codebook != Codebook::kIntegers ? UnpackCodes
                      : PackedBits(format) == 4              ? Unpack<4>
                                                             : Unpack<8>;
  const size_t cost = ItemCost({product.rows + 4, format.depth, kPanelColumns});
  ParallelFor(format.panels(), cost, [&](size_t begin, size_t end, size_t thread) {
    float* floats =
        reinterpret_cast<float*>(product.scratch) + thread * kPanelsAtOnce * panel_floats;
    for (size_t first = begin; first < end; first += kPanelsAtOnce) {
      const size_t panels = std::min(kPanelsAtOnce, end - first);
      for (size_t i = 0; i < panels; ++i) {
        unpack(format, product.packed + (first + i) * format.blocks() * format.block_bytes(),
               floats + i * panel_floats);
      }
      const size_t column = first * kPanelColumns;
      Multiply(Gemm{.rows = product.rows,
                    .depth = format.depth,
                    .columns = std::min(panels * kPanelColumns, format.columns - column),
                    .a = product.a,
                    .a_stride = format.depth,
                    .b = Panels::Packed(floats, PaddedDepth(format)),
                    .c = product.c + column,
                    .c_stride = format.columns,
                    .bias = product.bias != nullptr ? product.bias + column : nullptr,
                    .epilogue = product.epilogue,
                    .first_column = column});
    }
  });
}

}  // namespace

const std::array<float, 16>& ValuesOf(Codebook codebook) {
  static constexpr std::array<float, 16> kFloat4{
      0, 1 / 192.0f,  2 / 3.0f,  1,  1 / 3.0f,  0.5f,  1 / 6.0f,  0.25f,
      0, -1 / 192.0f, -2 / 3.0f, -1, -1 / 3.0f, -0.5f, -1 / 6.0f, -0.25f};
  static constexpr std::array<float, 16> kNormalFloat4{
      -1,           -0.6961928f,  -0.52507305f,  -0.39491749f,
      -0.28444138f, -0.18477343f, -0.091050036f, 0,
      0.0795803f,   0.1609302f,   0.2461123f,    0.33791524f,
      0.44070983f,  0.562617f,    0.72295684f,   1};
  return codebook == Codebook::kFloat4 ? kFloat4 : kNormalFloat4;
}

size_t BlockFormat::blocks() const { return CeilDivide(depth, block_size); }
size_t BlockFormat::panels() const { return CeilDivide(columns, kPanelColumns); }
size_t BlockFormat::block_bytes() const {
  return HeaderBytes(*this) + block_size * PackedBits(*this);
}

void PackBlocks(const BlockFormat& format, const uint8_t* weights, const float* scales,
                const float* zero_points, std::byte* packed) {
  const size_t blocks = format.blocks();
  const size_t bits = PackedBits(format);
  const size_t per_lane = 32 / bits;
  const size_t lane_bytes = per_lane * format.bits / 8;
  const uint32_t mask = (1 << format.bits) - 1;
  std::memset(packed, 0, format.panels() * blocks * format.block_bytes());
  for (size_t column = 0; column < format.columns; ++column) {
    for (size_t block = 0; block < blocks; ++block) {
      std::byte* to = packed + (column / kPanelColumns * blocks + block) * format.block_bytes() +
                      column % kPanelColumns * sizeof(uint32_t);
      std::memcpy(to, scales++, sizeof(float));
      if (format.has_zero_points) std::memcpy(to + kPairBytes, zero_points++, sizeof(float));
      to += HeaderBytes(format);
#pragma clang loop unroll(disable)
      for (size_t k = 0; k < format.block_size;
           k += per_lane, weights += lane_bytes, to += kPairBytes) {
        uint32_t given = 0;
        std::memcpy(&given, weights, sizeof(given));
        uint32_t lane = 0;
#pragma clang loop unroll(disable)
        for (size_t shift = 0; shift < 16; shift += bits, given >>= 2 * format.bits) {
          lane |= ((given & mask) | ((given >> format.bits) & mask) << 16) << shift;
        }
        std::memcpy(to, &lane, sizeof(lane));
      }
    }
  }
}

size_t ScratchBytes(const BlockProduct& product) {
  const size_t depth = PaddedDepth(product.format);
  if (Rounds(product))
    return CheckedBytes({product.rows, depth / GroupSize(product.format), sizeof(RoundedGroup)});
  return CheckedBytes({ThreadCount(), kPanelsAtOnce, depth, kPanelColumns, sizeof(float)});
}

void Multiply(const BlockProduct& product) {
  Rounds(product) ? MultiplyFewRows(product) : MultiplyManyRows(product);
}

}  // namespace sanderling
