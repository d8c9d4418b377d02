// Within a block, a pair of vectors holds the next few weights of all eight columns, with a column
// in each 32-bit lane. Field `j` of the lane's low and high halves are neighbours along the depth,
// so one shift and one mask give the operand of a dot product, and no sum crosses lanes.
#include "kernels/products/block_product.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/integer/byte_vectors.h"
#include "kernels/products/gemm.h"
#include "kernels/products/rounded_product.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

constexpr hn::Full128<uint16_t> kU16;
constexpr size_t kPairBytes = kPanelColumns * sizeof(uint32_t);

// Per weight, a rounded row takes about 0.45 instructions. Unpacking to floats takes 1, and then
// 0.27 for each row.
constexpr size_t kMaxRoundedRows = 5;

// A smaller matrix takes a few microseconds either way, and the thin ones, such as gates and
// routers, are those whose errors grow the most.
constexpr uint64_t kLeastWeightsFor8Bits = 1 << 16;

// Unpacked together, so that a pass over the activations serves 32 columns.
constexpr size_t kPanelsAtOnce = 4;

bool Rounds(const BlockProduct& product) {
  return product.format.codebook == Codebook::kIntegers &&
         (product.rounding == Rounding::k8Bits ||
          (product.rounding == Rounding::k16Bits && product.rows <= kMaxRoundedRows));
}

// Four columns of the header of a block.
F32x4 ZeroPoints(const BlockFormat& format, const float* scales) {
  return format.has_zero_points ? Load4(scales + kPanelColumns)
                                : Splat(static_cast<float>(1 << (format.bits - 1)));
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
      const auto* words = reinterpret_cast<const int32_t*>(panel + format.header_bytes()) + side;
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
  hn::Vec128<uint8_t> tables[4];
  hn::LoadInterleaved4(kU8, reinterpret_cast<const uint8_t*>(ValuesOf(format.codebook).data()),
                       tables[0], tables[1], tables[2], tables[3]);
  // From four columns of four bytes to four bytes of four columns.
  const auto by_byte =
      hn::Dup128VecFromValues(kU8, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  for (size_t block = 0; block < format.blocks(); ++block) {
    const auto* scales = reinterpret_cast<const float*>(panel);
    const auto* bytes = reinterpret_cast<const uint8_t*>(panel + format.header_bytes());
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

void MultiplyUnpacked(const BlockProduct& product) {
  const BlockFormat& format = product.format;
  const size_t panel_floats = format.padded_depth() * kPanelColumns;
  const auto unpack = format.codebook != Codebook::kIntegers ? UnpackCodes
                      : format.packed_bits() == 4            ? Unpack<4>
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
                    .b = Panels::Packed(floats, format.padded_depth()),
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

Rounding RoundingAt(int64_t accuracy_level, const BlockFormat& format) {
  if (accuracy_level == 1) return Rounding::kNone;
  const bool is_large = uint64_t{format.depth} * format.columns >= kLeastWeightsFor8Bits;
  return accuracy_level == 4 && is_large ? Rounding::k8Bits : Rounding::k16Bits;
}

size_t BlockFormat::blocks() const { return CeilDivide(depth, block_size); }
size_t BlockFormat::panels() const { return CeilDivide(columns, kPanelColumns); }
size_t BlockFormat::header_bytes() const { return (has_zero_points ? 2 : 1) * kPairBytes; }
size_t BlockFormat::block_bytes() const { return header_bytes() + block_size * packed_bits(); }

void PackBlocks(const BlockFormat& format, const uint8_t* weights, const float* scales,
                const float* zero_points, std::byte* packed) {
  const size_t blocks = format.blocks();
  const size_t bits = format.packed_bits();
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
      to += format.header_bytes();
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
  if (Rounds(product)) return RoundedBytes(product.format, product.rows);
  return CheckedBytes(
      {ThreadCount(), kPanelsAtOnce, product.format.padded_depth(), kPanelColumns, sizeof(float)});
}

void Multiply(const BlockProduct& product) {
  Rounds(product) ? MultiplyRounded(product) : MultiplyUnpacked(product);
}

}  // namespace sanderling
