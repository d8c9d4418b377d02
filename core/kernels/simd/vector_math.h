// Exponentials and their kin on four floats. Each passes NaN on, gives what IEEE 754 says outside
// its domain, and is right to within a few units in the last place unless it says otherwise.
// The polynomials are minimax fits of the relative error on the stated intervals. Where a function
// is a template, `V` is F32x4 or F32x16.
#ifndef SANDERLING_KERNELS_SIMD_VECTOR_MATH_H_
#define SANDERLING_KERNELS_SIMD_VECTOR_MATH_H_

#include <cstdint>
#include <limits>
#include <numbers>

#include "kernels/simd/simd.h"
#include "kernels/simd/vector_bundle.h"

namespace sanderling {

inline constexpr float kInfinite = std::numeric_limits<float>::infinity();
inline constexpr float kNotANumber = std::numeric_limits<float>::quiet_NaN();

// V8 builds a literal vector with four instructions each time that it is used, where a load takes
// one. So the compiler must not learn what is at the address of a constant.
template <class T>
HWY_INLINE const T* HideAddress(const T* address) {
  asm("" : "+r"(address));
  return address;
}

// `kValue` in every lane.
template <float kValue>
HWY_INLINE F32x4 Constant() {
  static constexpr float kStored = kValue;
  return LoadSplat(HideAddress(&kStored));
}

// The coefficients are in order of rising power.
template <float kFirst, float... kRest, class V>
HWY_INLINE auto Polynomial(const V& x) {
  if constexpr (sizeof...(kRest) == 0) {
    return Constant<kFirst>();
  } else {
    return MultiplyAdd(Polynomial<kRest...>(x), x, Constant<kFirst>());
  }
}

// Keeps `x` within [kMin, kMax].
template <float kMin, float kMax, class V>
HWY_INLINE V Within(const V& x) {
  return PseudoMin(PseudoMax(x, Constant<kMin>()), Constant<kMax>());
}

// From 2^23 on floats are whole, so adding this rounds a number to a whole `n`, and leaves `n +
// 127` in the low bits.
inline constexpr float kExponentRounder = 0x1.8p23f + 127;

// 2^n from such a sum, for n from -126 to 127. It is 0 at -127 and infinite at 128.
template <class V>
HWY_INLINE V PowerOfTwo(const V& rounded) {
  return EachPart(
      [](F32x4 x) { return hn::BitCast(kF32, hn::ShiftLeft<23>(hn::BitCast(kI32, x))); }, rounded);
}

// `x` as `n * ln(2) + remainder`, for a whole `n` and a remainder of at most ln(2) / 2.
template <class V>
struct ReducedExponent {
  HWY_INLINE explicit ReducedExponent(const V& x) {
    rounded =
        MultiplyAdd(x, Constant<std::numbers::log2e_v<float>>(), Constant<kExponentRounder>());
    const V n = rounded - Constant<kExponentRounder>();
    // The first part of ln(2) has nine bits, so that its product is exact.
    remainder = MultiplySubtract(n, Constant<0.693359375f>(), x);
    remainder = MultiplySubtract(n, Constant<-2.12194440e-4f>(), remainder);
  }

  // exp(remainder), to 1e-7.
  HWY_INLINE V Fraction() const {
    return Polynomial<1.f, 0.9999997f, 0.49999148f, 0.16667637f, 0.041898098f, 0.008290283f>(
        remainder);
  }

  V rounded;  // n + kExponentRounder
  V remainder;
};

template <class V>
HWY_INLINE V Exp(const V& x) {
  // Past these bounds the result is 0 or infinite. Within them 2^n may be no float, and so is
  // applied in two steps.
  const ReducedExponent reduced(Within<-104.f, 89.f>(x));
  const V fraction = reduced.Fraction();
  const V first = Within<kExponentRounder - 120, kExponentRounder + 120>(reduced.rounded);
  const V second = reduced.rounded - first + Constant<kExponentRounder>();
  return fraction * PowerOfTwo(first) * PowerOfTwo(second);
}

// Quicker, for `x <= 0` as in a softmax. It is exactly 0 below -87.7.
template <class V>
HWY_INLINE V ExpOfNonPositive(const V& x) {
  const ReducedExponent reduced(PseudoMax(x, Constant<-88.f>()));
  const V fraction = reduced.Fraction();
  return fraction * PowerOfTwo(reduced.rounded);
}

// exp(x) - 1. It is infinite from 88.4 on, which is a little early.
HWY_INLINE F32x4 ExpMinusOne(F32x4 x) {
  const ReducedExponent reduced(Within<-20.f, 89.f>(x));
  const F32x4 r = reduced.remainder;
  const F32x4 fraction = MultiplyAdd(
      Polynomial<0.49999997f, 0.16666543f, 0.0416672f, 0.008366538f, 0.0013882518f>(r), r * r, r);
  const F32x4 power = PowerOfTwo(reduced.rounded);
  return MultiplyAdd(fraction, PseudoMin(power, Constant<0x1p127f>()), power - Constant<1.f>());
}

// 1 + 2^x, the denominator of a sigmoid. It is infinite from 127.5 on.
template <class V>
HWY_INLINE V OnePlusExp2(const V& x) {
  // Below -30 the power no longer shows in the sum.
  const V bounded = Within<-30.f, 128.f>(x);
  const V rounded = bounded + Constant<kExponentRounder>();
  const V fraction =
      Polynomial<1.f, 0.693147f, 0.24022242f, 0.055507336f, 0.009671513f, 0.0013264726f>(
          bounded - (rounded - Constant<kExponentRounder>()));
  return MultiplyAdd(fraction, PowerOfTwo(rounded), Constant<1.f>());
}

HWY_INLINE F32x4 Log(F32x4 x) {
  const auto is_subnormal = x < Constant<std::numeric_limits<float>::min()>();
  const I32x4 bits = hn::BitCast(kI32, hn::IfThenElse(is_subnormal, x * Constant<0x1p24f>(), x));
  // x is 2^n * m, with m between the roots of 1/2 and 2.
  const I32x4 n =
      hn::ShiftRight<23>(bits - hn::BitCast(kI32, Constant<std::numbers::sqrt2_v<float> / 2>()));
  const F32x4 m = hn::BitCast(kF32, bits - hn::ShiftLeft<23>(n));
  const F32x4 exponent =
      hn::ConvertTo(kF32, n) - hn::IfThenElseZero(is_subnormal, Constant<24.f>());
  // ln(m) is 2 atanh(s), and with |s| < 0.172 five terms of that series leave 2e-9.
  const F32x4 s = (m - Constant<1.f>()) / (m + Constant<1.f>());
  const F32x4 series = s * Polynomial<2.f, 2.f / 3, 2.f / 5, 2.f / 7, 2.f / 9>(s * s);
  const F32x4 ordinary = MultiplyAdd(exponent, Constant<std::numbers::ln2_v<float>>(), series);

  const F32x4 zero = hn::Zero(kF32);
  const F32x4 special = hn::IfThenElse(x == zero, Constant<-kInfinite>(),
                                       hn::IfThenElse(x < zero, Constant<kNotANumber>(), x));
  return hn::IfThenElse(hn::And(x > zero, x < Constant<kInfinite>()), ordinary, special);
}

// ln(1 + x).
HWY_INLINE F32x4 LogOfOnePlus(F32x4 x) {
  const F32x4 sum = x + Constant<1.f>();
  // What the sum lost in rounding, times the slope there. It is NaN at -1 and at infinity.
  const F32x4 correction = (x - (sum - Constant<1.f>())) / sum;
  return Log(sum) + hn::IfThenZeroElse(hn::IsNaN(correction), correction);
}

// Fitted on [0, 4], beyond which it is 1.
template <class V>
HWY_INLINE V Erf(const V& x) {
  const V bounded = Within<-4.f, 4.f>(x);
  const V square = bounded * bounded;
  const V numerator = bounded * Polynomial<1.1283791f, 0.19354516f, 0.053101763f, 0.0038833502f,
                                           0.00028456634f, 1.9867855e-06f>(square);
  const V denominator =
      Polynomial<1.f, 0.5048575f, 0.115350045f, 0.015207263f, 0.0011855733f, 3.7420232e-05f>(
          square);
  return Within<-1.f, 1.f>(numerator / denominator);
}

// Fitted on [0, 9]. By 10 the quotient has passed 1, so large operands give exactly that.
template <class V>
HWY_INLINE V Tanh(const V& x) {
  const V bounded = Within<-10.f, 10.f>(x);
  const V square = bounded * bounded;
  const V numerator =
      bounded * Polynomial<1.f, 0.13381028f, 0.0034955915f, 2.0609134e-05f, 1.3354726e-08f>(square);
  const V denominator =
      Polynomial<1.f, 0.46714345f, 0.025876995f, 0.000328564f, 7.776586e-07f>(square);
  return Within<-1.f, 1.f>(numerator / denominator);
}

// Toward -87 the error grows to 5e-6 of the result, and below that it is 0 or subnormal.
template <class V>
HWY_INLINE V Sigmoid(const V& x) {
  return Constant<1.f>() / OnePlusExp2(x * Constant<-std::numbers::log2e_v<float>>());
}

// To within 2e-6 of the result plus 1e-7.
template <class V>
HWY_INLINE V Gelu(const V& x) {
  // With Q(a) the normal distribution's tail beyond a, this is max(x, 0) - |x| Q(|x|), in which
  // nothing cancels. The polynomial is Q^(-1/8) on [0, 6.5]. The bound spares +inf a NaN.
  const V a = Abs(PseudoMin(x, Constant<8.f>()));
  V inverse_tail = Polynomial<1.0905077f, 0.10875621f, 0.048859805f, 0.009322698f, 0.0011323224f,
                              7.5748954e-05f, 0.00012444495f, -2.1891108e-05f, 3.488187e-06f>(a);
  for (int doubling = 0; doubling < 3; ++doubling) inverse_tail = inverse_tail * inverse_tail;
  const V tail = a / inverse_tail;
  return PseudoMax(x, hn::Zero(kF32)) - tail;
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_VECTOR_MATH_H_
