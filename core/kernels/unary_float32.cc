// The functions of one float32, on vectors.
#include <numbers>

#include "kernels/tile_sweep.h"
#include "kernels/vector_math.h"
#include "kernels/vector_trigonometry.h"

namespace sanderling {
namespace {

HWY_INLINE F32x4 Zero() { return hn::Zero(kF32); }

// Zeros and NaN stay as they are.
HWY_INLINE F32x4 Sign(F32x4 x) {
  return hn::IfThenElse(hn::Abs(x) > Zero(), hn::CopySign(Constant<1.f>(), x), x);
}

HWY_INLINE F32x4 Elu(F32x4 x, F32x4 alpha) {
  return hn::IfThenElse(x < Zero(), alpha * ExpMinusOne(x), x);
}

HWY_INLINE F32x4 Celu(F32x4 x, F32x4 alpha) {
  return hn::IfThenElse(x < Zero(), alpha * ExpMinusOne(x / alpha), x);
}

HWY_INLINE F32x4 Shrink(F32x4 x, F32x4 bias, F32x4 threshold) {
  return hn::IfThenElse(x < hn::Neg(threshold), x + bias,
                        hn::IfThenElseZero(x > threshold, x - bias));
}

HWY_INLINE F32x4 HardSigmoid(F32x4 x, F32x4 alpha, F32x4 beta) {
  return Within<0.f, 1.f>(MultiplyAdd(x, alpha, beta));
}

HWY_INLINE F32x4 Softplus(F32x4 x) {
  return PseudoMax(x, Zero()) + LogOfOnePlus(Exp(hn::Neg(hn::Abs(x))));
}

// With e = exp(x), tanh(ln(1 + e)) is n / (n + 2) for n = e (e + 2). At 20 that has long been 1.
HWY_INLINE F32x4 Mish(F32x4 x) {
  const F32x4 e = Exp(PseudoMin(x, Constant<20.f>()));
  const F32x4 n = e * (e + Constant<2.f>());
  return x * (n / (n + Constant<2.f>()));
}

// (1 + tanh(u)) / 2 is the sigmoid of 2u, for u = sqrt(2 / pi) (x + 0.044715 x^3).
HWY_INLINE F32x4 GeluTanh(F32x4 x) {
  constexpr float kScale = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x / OnePlusExp(x * Polynomial<kScale, kScale * 0.044715f>(x * x));
}

HWY_INLINE auto IsInf(F32x4 x, F32x4 positive, F32x4 negative) {
  const F32x4 is_detected = hn::IfThenElse(x > Zero(), positive, negative);
  return ToBools(hn::And(hn::Abs(x) == Constant<kInfinite>(), is_detected != Zero()));
}

template <F32x4 (*kFunction)(F32x4)>
Fault Sweep(const Tile& tile, const LoopParameters& /*parameters*/) {
  return SweepUnary<float>(tile, [](F32x4 x) { return kFunction(x); });
}

template <class F>
constexpr TileLoop Short(F function) {
  return UnaryLoop<float, kUnrolled>(function);
}

// For `function(x, alpha, beta)`.
template <Unrolling kUnrolling = kRolled, class F>
constexpr TileLoop Parameterized(F /*function*/) {
  return [](const Tile& tile, const LoopParameters& parameters) {
    const F32x4 alpha = Splat(parameters.unary.alpha);
    const F32x4 beta = Splat(parameters.unary.beta);
    return SweepUnary<float, kUnrolling>(tile, [=](F32x4 x) { return F()(x, alpha, beta); });
  };
}

}  // namespace

TileLoop FindFloat32Loop(UnaryKind kind) {
  using enum UnaryKind;
  using V = F32x4;
  // clang-format off
  switch (kind) {
    case kAbs: return Short([](V x) { return hn::Abs(x); });
    case kNeg: return Short([](V x) { return hn::Neg(x); });
    case kSign: return Sweep<Sign>;
    case kCeil: return Short([](V x) { return hn::Ceil(x); });
    case kFloor: return Short([](V x) { return hn::Floor(x); });
    case kRound: return Short([](V x) { return hn::Round(x); });
    case kReciprocal: return Short([](V x) { return Constant<1.f>() / x; });
    case kSqrt: return Short([](V x) { return hn::Sqrt(x); });
    case kRsqrt: return Short([](V x) { return Constant<1.f>() / hn::Sqrt(x); });
    case kSquare: return Short([](V x) { return x * x; });
    case kCube: return Short([](V x) { return x * x * x; });
    case kExp: return Sweep<Exp>;
    case kLog: return Sweep<Log>;
    case kErf: return Sweep<Erf>;
    case kSin: return Sweep<Sin>;
    case kCos: return Sweep<Cos>;
    case kTan: return Sweep<Tan>;
    case kAsin: return Sweep<Asin>;
    case kAcos: return Sweep<Acos>;
    case kAtan: return Sweep<Atan>;
    case kSinh: return Sweep<Sinh>;
    case kCosh: return Sweep<Cosh>;
    case kTanh: return Sweep<Tanh>;
    case kAsinh: return Sweep<Asinh>;
    case kAcosh: return Sweep<Acosh>;
    case kAtanh: return Sweep<Atanh>;
    case kRelu: return Short([](V x) { return PseudoMax(x, Zero()); });
    case kClamp:
      return Parameterized<kUnrolled>([](V x, V min, V max) { return ClampKeepingNan(x, min, max); });
    case kLeakyRelu:
      return Parameterized<kUnrolled>(
          [](V x, V alpha, V) { return hn::IfThenElse(x < Zero(), x * alpha, x); });
    case kThresholdedRelu:
      return Parameterized([](V x, V alpha, V) { return hn::IfThenElseZero(x > alpha, x); });
    case kElu: return Parameterized([](V x, V alpha, V) { return Elu(x, alpha); });
    case kSelu: return Parameterized([](V x, V alpha, V gamma) { return gamma * Elu(x, alpha); });
    case kCelu: return Parameterized([](V x, V alpha, V) { return Celu(x, alpha); });
    case kShrink: return Parameterized([](V x, V bias, V lambd) { return Shrink(x, bias, lambd); });
    case kSigmoid: return Sweep<Sigmoid>;
    case kHardSigmoid:
      return Parameterized<kUnrolled>([](V x, V alpha, V beta) { return HardSigmoid(x, alpha, beta); });
    case kHardSwish:
      return Short([](V x) { return x * HardSigmoid(x, Constant<1.f / 6>(), Constant<0.5f>()); });
    case kSwish:
      return Parameterized([](V x, V alpha, V) { return x / OnePlusExp(x * hn::Neg(alpha)); });
    case kSoftplus: return Sweep<Softplus>;
    case kSoftsign: return Short([](V x) { return x / (hn::Abs(x) + Constant<1.f>()); });
    case kMish: return Sweep<Mish>;
    case kGelu: return Sweep<Gelu>;
    case kGeluTanh: return Sweep<GeluTanh>;
    // It rounds twice, like the Mul and the Add that it stands for.
    case kAffine: return Parameterized<kUnrolled>([](V x, V alpha, V beta) { return x * alpha + beta; });
    case kIsNan: return UnaryLoop<float>([](V x) { return ToBools(hn::IsNaN(x)); });
    case kIsInf: return Parameterized([](V x, V alpha, V beta) { return IsInf(x, alpha, beta); });
    case kNot:
    case kBitwiseNot: break;
  }
  // clang-format on
  return nullptr;
}

}  // namespace sanderling
