// The circular and hyperbolic functions on four floats, on the terms of vector_math.h.
#ifndef SANDERLING_KERNELS_SIMD_VECTOR_TRIGONOMETRY_H_
#define SANDERLING_KERNELS_SIMD_VECTOR_TRIGONOMETRY_H_

#include <cmath>
#include <numbers>

#include "kernels/simd/vector_math.h"

namespace sanderling {

// The sine and the cosine of an angle, up to a number of quarter turns.
struct ReducedAngle {
  HWY_INLINE explicit ReducedAngle(F32x4 x) {
    const F32x4 rounder = Constant<0x1.8p23f>();
    const F32x4 rounded = MultiplyAdd(x, Constant<2 / std::numbers::pi_v<float>>(), rounder);
    quarters = hn::BitCast(kI32, rounded);

    const F32x4 n = rounded - rounder;
    const hn::Full64<float> half;
    const F32x4 r = hn::Combine(kF32, Remainder(hn::UpperHalf(half, x), hn::UpperHalf(half, n)),
                                Remainder(hn::LowerHalf(half, x), hn::LowerHalf(half, n)));
    // Taylor's series, which leave 3e-9 at an eighth of a turn.
    const F32x4 square = r * r;
    sine = r * Polynomial<1.f, -1.f / 6, 1.f / 120, -1.f / 5040, 1.f / 362880>(square);
    cosine = Polynomial<1.f, -0.5f, 1.f / 24, -1.f / 720, 1.f / 40320, -1.f / 3628800>(square);
  }

  // The sine of the angle plus `extra` quarter turns.
  HWY_INLINE F32x4 Sine(int extra) const {
    const I32x4 total = quarters + hn::Set(kI32, extra);
    const auto is_odd = hn::RebindMask(kF32, hn::TestBit(total, hn::Set(kI32, 1)));
    const F32x4 sign = hn::BitCast(kF32, hn::ShiftLeft<31>(hn::ShiftRight<1>(total)));
    return hn::Xor(hn::IfThenElse(is_odd, cosine, sine), sign);
  }

  I32x4 quarters;
  F32x4 sine;
  F32x4 cosine;

 private:
  // x - n * pi / 2. The first part of pi / 2 has 33 bits, so that its product is exact.
  static HWY_INLINE hn::Vec64<float> Remainder(hn::Vec64<float> x, hn::Vec64<float> n) {
    const hn::Full128<double> wide;
    const auto turns = hn::PromoteTo(wide, n);
    const auto remainder = hn::PromoteTo(wide, x) - turns * hn::Set(wide, 0x1.921fb544p0) -
                           turns * hn::Set(wide, 0x1.0b4611a626331p-34);
    return hn::DemoteTo(hn::Full64<float>(), remainder);
  }
};

// `result`, but `exact(x)` in the lanes whose angle is too large for ReducedAngle. Up to the bound
// there are fewer than 2^20 quarter turns, and a float counts them to within a tenth.
HWY_INLINE F32x4 MendHugeAngles(F32x4 x, F32x4 result, double (*exact)(double)) {
  const auto is_huge = hn::Abs(x) > Constant<0x1p20f>();
  if (hn::AllFalse(kF32, is_huge)) [[likely]] {
    return result;
  }
  float lanes[kLanes];
  Store4(x, lanes);
  for (float& lane : lanes) lane = static_cast<float>(exact(lane));
  return hn::IfThenElse(is_huge, Load4(lanes), result);
}

HWY_INLINE F32x4 Sin(F32x4 x) { return MendHugeAngles(x, ReducedAngle(x).Sine(0), sin); }

HWY_INLINE F32x4 Cos(F32x4 x) { return MendHugeAngles(x, ReducedAngle(x).Sine(1), cos); }

HWY_INLINE F32x4 Tan(F32x4 x) {
  const ReducedAngle angle(x);
  return MendHugeAngles(x, angle.Sine(0) / angle.Sine(1), tan);
}

// Fitted on [0, 1], to which atan(a) = pi / 2 - atan(1 / a) brings the rest.
HWY_INLINE F32x4 Atan(F32x4 x) {
  const F32x4 a = hn::Abs(x);
  const auto is_large = a > Constant<1.f>();
  const F32x4 t = hn::IfThenElse(is_large, Constant<1.f>() / a, a);
  const F32x4 angle =
      t * Polynomial<1.f, -0.33333153f, 0.19993773f, -0.14211056f, 0.106660046f, -0.07552214f,
                     0.043211855f, -0.016367923f, 0.002920691f>(t * t);
  const F32x4 complement = Constant<std::numbers::pi_v<float> / 2>() - angle;
  return hn::CopySign(hn::IfThenElse(is_large, complement, angle), x);
}

HWY_INLINE F32x4 Asin(F32x4 x) {
  return Atan(x / hn::Sqrt((Constant<1.f>() - x) * (Constant<1.f>() + x)));
}

HWY_INLINE F32x4 Acos(F32x4 x) {
  return Constant<2.f>() * Atan(hn::Sqrt((Constant<1.f>() - x) / (Constant<1.f>() + x)));
}

// exp(a) / 2, which is finite a little longer than exp(a).
HWY_INLINE F32x4 HalfExp(F32x4 a) {
  const F32x4 root = Exp(a * Constant<0.5f>());
  return root * Constant<0.5f>() * root;
}

HWY_INLINE F32x4 Sinh(F32x4 x) {
  const F32x4 a = hn::Abs(x);
  const F32x4 t = ExpMinusOne(a);
  const F32x4 moderate = (t + t / (t + Constant<1.f>())) * Constant<0.5f>();
  return hn::CopySign(hn::IfThenElse(a > Constant<88.f>(), HalfExp(a), moderate), x);
}

HWY_INLINE F32x4 Cosh(F32x4 x) {
  const F32x4 half = HalfExp(hn::Abs(x));
  return half + Constant<0.25f>() / half;
}

// ln(1 + excess), where `1 + excess` is `a + sqrt(a * a +- 1)`. From 2^12 on that is `2 * a` to a
// float's precision, and is taken as such, since the square may have overflowed.
HWY_INLINE F32x4 InverseHyperbolic(F32x4 a, F32x4 excess) {
  const auto is_large = a > Constant<0x1p12f>();
  return LogOfOnePlus(hn::IfThenElse(is_large, a - Constant<1.f>(), excess)) +
         hn::IfThenElseZero(is_large, Constant<std::numbers::ln2_v<float>>());
}

HWY_INLINE F32x4 Asinh(F32x4 x) {
  const F32x4 a = hn::Abs(x);
  const F32x4 excess = a + a * a / (Constant<1.f>() + hn::Sqrt(a * a + Constant<1.f>()));
  return hn::CopySign(InverseHyperbolic(a, excess), x);
}

HWY_INLINE F32x4 Acosh(F32x4 x) {
  const F32x4 t = x - Constant<1.f>();
  return InverseHyperbolic(x, t + hn::Sqrt(t) * hn::Sqrt(x + Constant<1.f>()));
}

HWY_INLINE F32x4 Atanh(F32x4 x) {
  const F32x4 a = hn::Abs(x);
  return hn::CopySign(LogOfOnePlus((a + a) / (Constant<1.f>() - a)) * Constant<0.5f>(), x);
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_VECTOR_TRIGONOMETRY_H_
