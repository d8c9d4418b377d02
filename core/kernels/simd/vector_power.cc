#include "kernels/simd/vector_power.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/simd/typed_vectors.h"
#include "kernels/simd/vector_math.h"

namespace sanderling {
namespace {

constexpr hn::Full128<double> kF64;
constexpr hn::Full128<int64_t> kI64;
constexpr hn::Full64<float> kHalf;
using F64x2 = hn::Vec128<double>;

template <double kValue>
HWY_INLINE F64x2 WideConstant() {
  static constexpr double kStored = kValue;
  return hn::Set(kF64, *HideAddress(&kStored));
}

// The series of log2((1 + s) / (1 - s)) / s in s * s. For |s| < 0.172 the
// first term left out is 3e-14.
constexpr auto kLogSeries = [] {
  std::array<double, 8> terms{};
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = 2 * std::numbers::log2e / (2 * i + 1);
  return terms;
}();

// The series of 2^r likewise. For |r| <= 1/2 the first term left out is 7e-12.
constexpr auto kExpSeries = [] {
  std::array<double, 10> terms{};
  terms[0] = 1;
  for (size_t i = 1; i < terms.size(); ++i) {
    terms[i] = terms[i - 1] * std::numbers::ln2 / i;
  }
  return terms;
}();

// By Estrin's scheme, whose chain of dependent steps is a third as long as Horner's.
template <size_t kCount>
HWY_INLINE F64x2 Sum(const std::array<double, kCount>& series, F64x2 x) {
  const double* terms = HideAddress(series.data());
  F64x2 sums[kCount];
  for (size_t i = 0; i < kCount; ++i) sums[i] = hn::Set(kF64, terms[i]);
  for (size_t gap = 1; gap < kCount; gap *= 2, x = x * x) {
    for (size_t i = 0; i + gap < kCount; i += 2 * gap)
      sums[i] = MultiplyAdd(sums[i + gap], x, sums[i]);
  }
  return sums[0];
}

// For a finite base above zero and a finite exponent.
HWY_INLINE hn::Vec64<float> OrdinaryPow(hn::Vec64<float> base, hn::Vec64<float> exponent) {
  // Adding this rounds a double, and leaves the whole number in its low bits.
  const F64x2 rounder = WideConstant<0x1.8p52>();
  const F64x2 one = WideConstant<1.0>();

  // The base is 2^n * m, with m between the roots of 1/2 and 2.
  const auto bits = hn::BitCast(kI64, hn::PromoteTo(kF64, base));
  const auto n =
      hn::ShiftRight<52>(bits - hn::BitCast(kI64, WideConstant<std::numbers::sqrt2 / 2>()));
  const F64x2 m = hn::BitCast(kF64, bits - hn::ShiftLeft<52>(n));
  const F64x2 s = (m - one) / (m + one);
  const F64x2 whole = hn::BitCast(kF64, n + hn::BitCast(kI64, rounder)) - rounder;
  const F64x2 logarithm = whole + s * Sum(kLogSeries, s * s);

  // 2^200 and its inverse are far outside a float's range, and well inside a double's.
  F64x2 power = logarithm * hn::PromoteTo(kF64, exponent);
  power = hn::Clamp(power, WideConstant<-200.0>(), WideConstant<200.0>());
  const F64x2 rounded = power + rounder;
  const auto fraction = hn::BitCast(kI64, Sum(kExpSeries, power - (rounded - rounder)));
  const auto scaled = fraction + hn::ShiftLeft<52>(hn::BitCast(kI64, rounded));
  return hn::DemoteTo(kHalf, hn::BitCast(kF64, scaled));
}

}  // namespace

F32x4 Pow(F32x4 base, F32x4 exponent) {
  const F32x4 zero = hn::Zero(kF32);
  const F32x4 magnitude = hn::Abs(base);
  F32x4 result = hn::Combine(
      kF32, OrdinaryPow(hn::UpperHalf(kHalf, magnitude), hn::UpperHalf(kHalf, exponent)),
      OrdinaryPow(hn::LowerHalf(kHalf, magnitude), hn::LowerHalf(kHalf, exponent)));
  // Zeros are common after a Relu, so they stay on the quick path.
  const auto is_vanishing = hn::And(base == zero, exponent > zero);
  result = hn::IfThenZeroElse(is_vanishing, result);

  const auto is_whole = hn::Floor(exponent) == exponent;
  const F32x4 half = exponent * Constant<0.5f>();
  result = hn::IfThenElse(hn::And(is_whole, hn::Floor(half) != half), hn::CopySign(result, base),
                          result);

  const F32x4 infinity = Constant<kInfinite>();
  const auto is_real = hn::Or(hn::Or(base > zero, is_vanishing), hn::And(base < zero, is_whole));
  const auto is_ordinary =
      hn::And(is_real, hn::And(magnitude < infinity, hn::Abs(exponent) < infinity));
  if (hn::AllTrue(kF32, is_ordinary)) [[likely]] {
    return result;
  }
  float bases[kLanes];
  float exponents[kLanes];
  Store4(base, bases);
  Store4(exponent, exponents);
  for (size_t lane = 0; lane < kLanes; ++lane) {
    bases[lane] = static_cast<float>(std::pow(double{bases[lane]}, double{exponents[lane]}));
  }
  return hn::IfThenElse(is_ordinary, result, Load4(bases));
}

}  // namespace sanderling
