// Vectorised conversion between float32 and 8-bit quantised values. int8 is handled as uint8 with
// the top bit flipped, which adds 128 to the value and to its zero point.
#ifndef SANDERLING_KERNELS_INTEGER_BYTE_VECTORS_H_
#define SANDERLING_KERNELS_INTEGER_BYTE_VECTORS_H_

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/simd/simd.h"
#include "kernels/simd/vector_bundle.h"

namespace sanderling {

inline constexpr size_t kByteLanes = 16;
inline constexpr hn::Full128<uint8_t> kU8;
inline constexpr hn::Full128<int16_t> kI16;
using U8x16 = hn::Vec128<uint8_t>;
using I16x8 = hn::Vec128<int16_t>;

// The XOR mask that maps a byte of this signedness to uint8, keeping the order.
constexpr uint8_t FlipOf(bool is_signed) { return is_signed ? 0x80 : 0; }

HWY_INLINE U8x16 LoadBytes(const void* from) {
  return hn::LoadU(kU8, static_cast<const uint8_t*>(from));
}

// Stores the first `count` lanes, or all sixteen if `count` is more.
HWY_INLINE void StoreBytes(U8x16 bytes, uint8_t* to, size_t count = kByteLanes) {
  if (count >= kByteLanes) [[likely]] {
    return hn::StoreU(bytes, kU8, to);
  }
  uint8_t lanes[kByteLanes];
  hn::StoreU(bytes, kU8, lanes);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < count; ++i) to[i] = lanes[i];
}

// Dequantises 16 lanes: `(byte - zero) * scale`.
class ByteReader {
 public:
  ByteReader(bool is_signed, int zero, float scale)
      : flip_(hn::Set(kU8, FlipOf(is_signed))),
        zero_(hn::Set(kI16, static_cast<int16_t>(zero + FlipOf(is_signed)))),
        scale_(Splat(scale)) {}

  HWY_INLINE F32x16 operator()(U8x16 bytes) const {
    bytes = hn::Xor(bytes, flip_);
    const I16x8 low = hn::Sub(hn::PromoteLowerTo(kI16, bytes), zero_);
    const I16x8 high = hn::Sub(hn::PromoteUpperTo(kI16, bytes), zero_);
    F32x16 result;
    result.parts[0] = Scaled(hn::PromoteLowerTo(kI32, low));
    result.parts[1] = Scaled(hn::PromoteUpperTo(kI32, low));
    result.parts[2] = Scaled(hn::PromoteLowerTo(kI32, high));
    result.parts[3] = Scaled(hn::PromoteUpperTo(kI32, high));
    return result;
  }

 private:
  HWY_INLINE F32x4 Scaled(I32x4 x) const { return hn::Mul(hn::ConvertTo(kF32, x), scale_); }

  U8x16 flip_;
  I16x8 zero_;
  F32x4 scale_;
};

// Quantises 16 lanes that are already divided by the scale: `round(clamp(x, min, max)) + zero`,
// with ties to even and saturation. NaN gives the lowest value.
class ByteWriter {
 public:
  ByteWriter(bool is_signed, int zero, float min = -INFINITY, float max = INFINITY)
      : flip_(hn::Set(kU8, FlipOf(is_signed))),
        lowest_(Splat(static_cast<float>(-zero - FlipOf(is_signed)))),
        shift_(Splat(kShift)),
        origin_(hn::Set(kI32, kShiftBits - zero - FlipOf(is_signed))),
        highest_(Unsigned(Splat(max), Splat(max), Splat(max), Splat(max))) {
    lowest_ = PseudoMax(lowest_, Splat(min));
  }

  HWY_INLINE U8x16 operator()(F32x4 a, F32x4 b, F32x4 c, F32x4 d) const {
    return hn::Xor(hn::Min(Unsigned(a, b, c, d), highest_), flip_);
  }
  HWY_INLINE U8x16 operator()(const F32x16& x) const {
    return (*this)(x.parts[0], x.parts[1], x.parts[2], x.parts[3]);
  }

 private:
  // Rounding by a magic number: floats near 1.5 * 2^23 are one apart, so adding it rounds to an
  // integer, which is then in the low bits. The bit pattern grows with the value, so the saturating
  // narrowing handles overflow with no upper clamp.
  static constexpr float kShift = 0x1.8p23f;
  static constexpr int32_t kShiftBits = 0x4B400000;

  HWY_INLINE I32x4 Rounded(F32x4 x) const {
    return hn::Sub(hn::BitCast(kI32, hn::Add(PseudoMax(lowest_, x), shift_)), origin_);
  }

  HWY_INLINE U8x16 Unsigned(F32x4 a, F32x4 b, F32x4 c, F32x4 d) const {
    const I16x8 low = hn::OrderedDemote2To(kI16, Rounded(a), Rounded(b));
    const I16x8 high = hn::OrderedDemote2To(kI16, Rounded(c), Rounded(d));
    return hn::OrderedDemote2To(kU8, low, high);
  }

  U8x16 flip_;
  F32x4 lowest_;
  F32x4 shift_;
  I32x4 origin_;
  U8x16 highest_;
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_BYTE_VECTORS_H_
