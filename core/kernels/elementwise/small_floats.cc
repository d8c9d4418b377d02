// The loops here have no branches, so that the compiler vectorises them.
#include "kernels/elementwise/small_floats.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/simd/halves.h"

namespace sanderling {
namespace {

// The fields of a float32.
constexpr int kMantissaBits = 23;
constexpr int kBias = 127;
constexpr int32_t kMagnitudeMask = 0x7fffffff;
constexpr int32_t kInfinityBits = 0x7f800000;
constexpr int32_t kNanBits = 0x7fc00000;

constexpr int32_t kNoCode = -1;

// A float with a sign and subnormals. The codes are without the sign.
struct Format {
  int sign_position;
  int mantissa_bits;
  int bias;
  int32_t largest;
  int32_t infinity;
  // If it is the sign bit alone, there is no negative zero.
  int32_t nan;

  int32_t sign_bit() const { return 1 << sign_position; }
  // How far its mantissa lies from that of a float32, and its exponent once that is in line.
  int shift() const { return kMantissaBits - mantissa_bits; }
  int32_t rebias() const { return (kBias - bias) << kMantissaBits; }
  // The float32 whose last place is worth the smallest subnormal.
  int32_t subnormal_anchor() const { return rebias() + ((shift() + 1) << kMantissaBits); }
};

Format FormatOf(ElementType type) {
  using enum ElementType;
  // clang-format off
  switch (type) {
    case kFloat16:        return {15, 10,  15, 0x7bff, 0x7c00,  0x7e00};
    case kBfloat16:       return {15,  7, 127, 0x7f7f, 0x7f80,  0x7fc0};
    case kFloat8E4M3Fn:   return { 7,  3,   7, 0x7e,   kNoCode, 0x7f};
    case kFloat8E4M3Fnuz: return { 7,  3,   8, 0x7f,   kNoCode, 0x80};
    case kFloat8E5M2:     return { 7,  2,  15, 0x7b,   0x7c,    0x7e};
    case kFloat8E5M2Fnuz: return { 7,  2,  16, 0x7f,   kNoCode, 0x80};
    case kFloat6E2M3:     return { 5,  3,   1, 0x1f,   kNoCode, kNoCode};
    case kFloat6E3M2:     return { 5,  2,   3, 0x1f,   kNoCode, kNoCode};
    default:              return { 3,  1,   1, 0x7,    kNoCode, kNoCode};
  }
  // clang-format on
}

float FromBits(int32_t bits) { return std::bit_cast<float>(bits); }
int32_t ToBits(float value) { return std::bit_cast<int32_t>(value); }

template <class Code>
void Decode(const Format format, const Code* __restrict source, float* __restrict target,
            size_t count) {
  const int32_t anchor = format.subnormal_anchor();
  for (size_t i = 0; i < count; ++i) {
    const int32_t code = source[i];
    const int32_t magnitude = code & (format.sign_bit() - 1);
    const int32_t normal = (magnitude << format.shift()) + format.rebias();
    const int32_t subnormal = ToBits(FromBits(anchor + magnitude) - FromBits(anchor));
    int32_t bits = magnitude < (1 << format.mantissa_bits) ? subnormal : normal;
    bits = magnitude > format.largest || code == format.nan ? kNanBits : bits;
    bits = magnitude == format.infinity ? kInfinityBits : bits;
    target[i] = FromBits(bits | (code >> format.sign_position << 31));
  }
}

template <class Code>
void Encode(const float* __restrict source, const Format format, Code* __restrict target,
            size_t count, bool saturate) {
  const int32_t anchor = format.subnormal_anchor();
  const int32_t smallest_normal = format.rebias() + (1 << kMantissaBits);
  const int32_t overflow = saturate                     ? format.largest
                           : format.infinity != kNoCode ? format.infinity
                                                        : format.nan;
  // A format without NaN makes it a zero.
  const int32_t nan = format.nan != kNoCode ? format.nan : format.sign_bit();
  const int32_t signless = format.nan == format.sign_bit() ? 0 : kNoCode;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t bits = ToBits(source[i]);
    const int32_t magnitude = bits & kMagnitudeMask;
    // Just under half of the last place, and one more if that place is odd, rounds halves to even.
    const uint32_t rounding = (1 << (format.shift() - 1)) - 1 + ((magnitude >> format.shift()) & 1);
    const int32_t normal = (magnitude - format.rebias() + rounding) >> format.shift();
    const int32_t subnormal = ToBits(FromBits(magnitude) + FromBits(anchor)) - anchor;
    int32_t code = magnitude < smallest_normal ? subnormal : normal;
    code = code > format.largest ? overflow : code;
    code = magnitude > kInfinityBits ? nan : code;
    target[i] = code == signless ? 0 : code | (bits >> 31 << format.sign_position);
  }
}

// Encode for float16, in a third of its instructions. Adding an anchor whose last place is that of
// the result rounds the magnitude, and leaves a count of those places in the sum's low bits.
void EncodeFloat16(const float* source, uint16_t* target, size_t count) {
  constexpr int kShift = 13;
  const hn::Full128<int16_t> halves;
  const auto hidden = [](int32_t bits) {
    const volatile int32_t stored = bits;
    return hn::Set(kI32, stored);
  };
  const F32x4 infinite = hn::BitCast(kF32, hidden(ToBits(0x1p16F)));
  const I32x4 least_normal = hidden(ToBits(0x1p-14F));
  const I32x4 exponent_mask = hidden(kInfinityBits);
  const I32x4 raise = hidden(kShift << kMantissaBits);
  const I32x4 quiet = hidden(0x200);
  const auto magnitudes = [&](F32x4 x) {
    // A NaN becomes the code of infinity too, and then gains its bit.
    const F32x4 magnitude = PseudoMin(infinite, hn::Abs(x));
    const I32x4 exponent = hn::Max(hn::BitCast(kI32, magnitude) & exponent_mask, least_normal);
    const I32x4 anchor = exponent + raise;
    const I32x4 places = hn::BitCast(kI32, magnitude + hn::BitCast(kF32, anchor)) - anchor;
    return places + hn::ShiftRight<kShift>(exponent - least_normal) +
           hn::IfThenElseZero(hn::RebindMask(kI32, hn::IsNaN(x)), quiet);
  };
  const auto sign = hn::BitCast(halves, hidden(static_cast<int32_t>(0x80008000)));
  for (size_t i = 0; i < count; i += kHalfLanes) {
    const F32x4 low = Load4(source + i);
    const F32x4 high = Load4(source + i + kLanes);
    const auto signs =
        hn::OrderedDemote2To(halves, hn::BitCast(kI32, low), hn::BitCast(kI32, high));
    hn::StoreU(hn::OrderedDemote2To(halves, magnitudes(low), magnitudes(high)) | (signs & sign),
               halves, reinterpret_cast<int16_t*>(target + i));
  }
}

// A float8e8m0 is the exponent field of a float32, but that 0 stands for 2^-127 and 255 for NaN.
constexpr int32_t kPowerNan = 0xff;
constexpr int32_t kHalfOfMantissa = 1 << (kMantissaBits - 1);

float DecodePower(int32_t code) {
  return FromBits(code == 0           ? kHalfOfMantissa
                  : code == kPowerNan ? kNanBits
                                      : code << kMantissaBits);
}

uint8_t EncodePower(float value, Narrowing narrowing) {
  using enum Narrowing::Rounding;
  const int32_t magnitude = ToBits(value) & kMagnitudeMask;
  if (magnitude > kInfinityBits) return kPowerNan;
  if (magnitude < kHalfOfMantissa) return narrowing.saturate ? 0 : kPowerNan;
  // Between 2^-127 and 2^-126 a float32 is subnormal, and its mantissa lies one place lower.
  const int32_t normalized =
      magnitude < 2 * kHalfOfMantissa ? 2 * (magnitude - kHalfOfMantissa) : magnitude;
  const int32_t rounding = narrowing.rounding == kUp        ? 2 * kHalfOfMantissa - 1
                           : narrowing.rounding == kNearest ? kHalfOfMantissa
                                                            : 0;
  const int32_t code = (normalized + rounding) >> kMantissaBits;
  return narrowing.saturate ? std::min(code, kPowerNan - 1) : code;
}

}  // namespace

void DecodeSmallFloats(ElementType type, const void* source, float* target, size_t count) {
  const auto* bytes = static_cast<const uint8_t*>(source);
  const auto* halves = static_cast<const uint16_t*>(source);
  if (type == ElementType::kBfloat16) {
    std::transform(halves, halves + count, target,
                   [](int32_t code) { return FromBits(code << 16); });
  } else if (type == ElementType::kFloat16) {
    const Float16Reader read;
    const size_t whole = count - count % kHalfLanes;
    for (size_t i = 0; i < whole; i += kHalfLanes) {
      const auto [low, high] = read(halves + i);
      Store4(low, target + i);
      Store4(high, target + i + kLanes);
    }
    Decode(FormatOf(type), halves + whole, target + whole, count - whole);
  } else if (type == ElementType::kFloat8E8M0) {
    std::transform(bytes, bytes + count, target, [](uint8_t code) { return DecodePower(code); });
  } else {
    Decode(FormatOf(type), bytes, target, count);
  }
}

void EncodeSmallFloats(const float* source, ElementType type, void* target, size_t count,
                       Narrowing narrowing) {
  auto* bytes = static_cast<uint8_t*>(target);
  if (ByteWidth(type) == 2) {
    auto* halves = static_cast<uint16_t*>(target);
    const size_t whole = type == ElementType::kFloat16 ? count - count % kHalfLanes : 0;
    EncodeFloat16(source, halves, whole);
    Encode(source + whole, FormatOf(type), halves + whole, count - whole, /*saturate=*/false);
  } else if (type == ElementType::kFloat8E8M0) {
    std::transform(source, source + count, bytes,
                   [=](float x) { return EncodePower(x, narrowing); });
  } else {
    const Format format = FormatOf(type);
    // Without infinity or NaN there is nothing else for an overflow to become.
    Encode(source, format, bytes, count, narrowing.saturate || format.nan == kNoCode);
  }
}

}  // namespace sanderling
