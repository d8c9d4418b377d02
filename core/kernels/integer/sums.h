// What the direct and the Winograd micro-kernels share: loads, and the output stage.
#ifndef SANDERLING_KERNELS_INTEGER_SUMS_H_
#define SANDERLING_KERNELS_INTEGER_SUMS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/integer/tiles.h"
#include "kernels/simd/unroll.h"

namespace sanderling {

HWY_INLINE I32x4 LoadWords(const void* from) { return hn::BitCast(kI32, LoadBytes(from)); }

HWY_INLINE I32x4 SplatWord(const uint8_t* from) {
  int32_t word = 0;
  std::memcpy(&word, from, sizeof(word));
  return hn::Set(kI32, word);
}

// Loads eight int8 and sign-extends them to int16.
HWY_INLINE I16x8 LoadWidened(const uint8_t* from) {
#ifdef __wasm__
  return I16x8{wasm_i16x8_load8x8(from)};
#else
  return hn::PromoteTo(kI16,
                       hn::LoadU(hn::Full64<int8_t>(), reinterpret_cast<const int8_t*>(from)));
#endif
}

// The accumulators of a tile: two vectors of four columns for each row.
template <size_t kRows>
using Sums = I32x4[kRows][2];

// The output stage: stores `sums` as int32, dequantised to float32, or requantised to 8 bits.
template <size_t kRows>
HWY_INLINE void Finish(const IntegerBlock& block, const PanelTerms& terms, const Sums<kRows>& sums,
                       uint8_t* to, size_t row_bytes) {
  // Loaded once: the stores below could alias `terms`, and would force reloads.
  const F32x4 scales[] = {Load4(terms.scales), Load4(terms.scales + kLanes)};
  const auto scaled = [&](size_t r, size_t half) SANDERLING_INLINE_LAMBDA {
    return hn::Mul(hn::ConvertTo(kF32, sums[r][half]), scales[half]);
  };
  const auto store_rows = [&](auto value) SANDERLING_INLINE_LAMBDA {
    Unroll<kRows>([&](auto r) SANDERLING_INLINE_LAMBDA {
      StoreBytes(hn::BitCast(kU8, value(r, 0)), to);
      StoreBytes(hn::BitCast(kU8, value(r, 1)), to + kByteLanes);
      to += row_bytes;
    });
  };
  if (block.type == ElementType::kInt32) {
    store_rows([&](size_t r, size_t half) SANDERLING_INLINE_LAMBDA { return sums[r][half]; });
  } else if (block.type == ElementType::kFloat32) {
    const F32x4 shifts[] = {Load4(terms.shifts), Load4(terms.shifts + kLanes)};
    const F32x4 min = LoadSplat(&block.min);
    const F32x4 max = LoadSplat(&block.max);
    store_rows([&](size_t r, size_t half) SANDERLING_INLINE_LAMBDA {
      return ClampKeepingNan(hn::Add(scaled(r, half), shifts[half]), min, max);
    });
  } else {
    const ByteWriter write = block.write;
    Unroll<kRows / 2>([&](auto pair) SANDERLING_INLINE_LAMBDA {
      const size_t r = 2 * pair;
      const U8x16 bytes = write(scaled(r, 0), scaled(r, 1), scaled(r + 1, 0), scaled(r + 1, 1));
      const hn::Full64<uint8_t> half;
      hn::StoreU(hn::LowerHalf(half, bytes), half, to);
      hn::StoreU(hn::UpperHalf(half, bytes), half, to + row_bytes);
      to += 2 * row_bytes;
    });
  }
}

// A buffer for a partial tile at the block's edge. The whole tile is stored here, and its valid
// part is copied out.
struct Overhang {
  static constexpr size_t kRowBytes = kPanelColumns * sizeof(float);

  HWY_NOINLINE void CopyOut(size_t rows, size_t bytes, uint8_t* to, size_t row_bytes) const {
    for (const uint8_t* from = data; rows > 0; --rows, from += kRowBytes, to += row_bytes) {
      size_t i = 0;
#pragma clang loop unroll(disable) vectorize(disable)
      for (; i + 4 <= bytes; i += 4) {
        SANDERLING_OPAQUE(i);
        std::memcpy(to + i, from + i, 4);
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (; i < bytes; ++i) {
        SANDERLING_OPAQUE(i);
        to[i] = from[i];
      }
    }
  }

  uint8_t data[kRowMultiple * kRowBytes];
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_SUMS_H_
