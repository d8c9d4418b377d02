// The functions of one float32, on vectors.
#include <numbers>

#include "kernels/elementwise/tile_sweep.h"
#include "kernels/simd/vector_math.h"
#include "kernels/simd/vector_trigonometry.h"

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

// ln(1 + e) is 2 atanh(s) for s = e / (2 + e). With s <= 1/3 seven terms of that leave 2e-8.
HWY_INLINE F32x4 Softplus(F32x4 x) {
  const F32x4 e = Exp(hn::Neg(hn::Abs(x)));
  const F32x4 s = e / (e + Constant<2.f>());
  return MultiplyAdd(s,
                     Polynomial<2.f, 2.f / 3, 2.f / 5, 2.f / 7, 2.f / 9, 2.f / 11, 2.f / 13>(s * s),
                     PseudoMax(x, Zero()));
}

// With e = exp(x), tanh(ln(1 + e)) is n / (n + 2) for n = e (e + 2). At 20 that has long been 1.
HWY_INLINE F32x4 Mish(F32x4 x) {
  const F32x4 e = Exp(PseudoMin(x, Constant<20.f>()));
  const F32x4 n = e * (e + Constant<2.f>());
  return x * (n / (n + Constant<2.f>()));
}

// (1 + tanh(u)) / 2 is the sigmoid of 2u, for u = sqrt(2 / pi) (x + 0.044715 x^3).
template <class V>
HWY_INLINE V GeluTanh(const V& x) {
  using std::numbers::inv_sqrtpi, std::numbers::log2e, std::numbers::sqrt2;
  constexpr float kScale = -2 * sqrt2 * inv_sqrtpi * log2e;
  return x / OnePlusExp2(x * Polynomial<kScale, kScale * 0.044715f>(x * x));
}

HWY_INLINE auto IsInf(F32x4 x, F32x4 positive, F32x4 negative) {
  const F32x4 is_detected = hn::IfThenElse(x > Zero(), positive, negative);
  return ToBools(hn::And(hn::Abs(x) == Constant<kInfinite>(), is_detected != Zero()));
}

template <F32x4 (*kFunction)(F32x4)>
Fault Sweep(const Tile& tile, const LoopParameters& /*parameters*/) {
  return SweepUnary<float>(tile, [](F32x4 x) { return kFunction(x); });
}

// For the functions that models spend their time in: `function` takes bundles as well as vectors.
template <class F>
HWY_INLINE Fault SweepBundles(const Tile tile, F function) {
  constexpr size_t kStep = F32x16::kParts * kLanes;
  const TileOperand operand = tile.operands[0];
  for (size_t row = 0; row < tile.rows; ++row) {
    const float* x = RowOf<float>(operand, row);
    float* result = ResultRow<float>(tile, row);
    size_t done = 0;
    for (; done + kStep <= tile.columns; done += kStep) {
      Store16(function(Load16(x + done)), result + done);
    }
    SweepRow<kRolled>(tile, row, [&](size_t column) { return function(Load4(x + column)); }, done);
  }
  return Fault::kNone;
}

template <class F>
constexpr TileLoop Bundled(F /*function*/) {
  return [](const Tile& tile, const LoopParameters&) { return SweepBundles(tile, F()); };
}

Fault SwishLoop(const Tile& tile, const LoopParameters& parameters) {
  const F32x4 scale = Splat(parameters.unary.alpha * -std::numbers::log2e_v<float>);
  return SweepBundles(tile, [=](const auto& x) { return x / OnePlusExp2(x * scale); });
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
    case kExp: return Bundled([](const auto& x) { return Exp(x); });
    case kLog: return Sweep<Log>;
    case kErf: return Bundled([](const auto& x) { return Erf(x); });
    case kSin: return Sweep<Sin>;
    case kCos: return Sweep<Cos>;
    case kTan: return Sweep<Tan>;
    case kAsin: return Sweep<Asin>;
    case kAcos: return Sweep<Acos>;
    case kAtan: return Sweep<Atan>;
    case kSinh: return Sweep<Sinh>;
    case kCosh: return Sweep<Cosh>;
    case kTanh: return Bundled([](const auto& x) { return Tanh(x); });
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
    case kSigmoid: return Bundled([](const auto& x) { return Sigmoid(x); });
    case kHardSigmoid:
      return Parameterized<kUnrolled>([](V x, V alpha, V beta) { return HardSigmoid(x, alpha, beta); });
    case kHardSwish:
      return Short([](V x) { return x * HardSigmoid(x, Constant<1.f / 6>(), Constant<0.5f>()); });
    case kSwish: return SwishLoop;
    case kSoftplus: return Sweep<Softplus>;
    case kSoftsign: return Short([](V x) { return x / (hn::Abs(x) + Constant<1.f>()); });
    case kMish: return Sweep<Mish>;
    case kGelu: return Bundled([](const auto& x) { return Gelu(x); });
    case kGeluTanh: return Bundled([](const auto& x) { return GeluTanh(x); });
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
