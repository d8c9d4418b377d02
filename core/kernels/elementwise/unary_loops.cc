// The loops of the functions in unary_functions.inc, and the parts that its rows are written with.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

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

// Both have the sign of their operand, even at zero. ExpMinusOne alone would overflow early.
HWY_INLINE F32x4 Expm1(F32x4 x) {
  return hn::CopySign(hn::IfThenElse(x > Constant<88.f>(), Exp(x), ExpMinusOne(x)), x);
}

HWY_INLINE F32x4 Log1p(F32x4 x) { return hn::CopySign(LogOfOnePlus(x), x); }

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

// These two pass a NaN in `x` on.
double RealClamp(double x, double min, double max) { return std::min(std::max(x, min), max); }
double RealRelu(double x) { return std::max(x, 0.0); }

// The library goes through expm1 everywhere, which is slower, and only needed near 0.
double RealTanh(double x) {
  if (!(std::abs(x) > 0.55)) return std::tanh(x);
  const double e = std::exp(-2 * std::abs(x));
  return std::copysign((1 - e) / (1 + e), x);
}

double RealSigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double RealSoftplus(double x) { return RealRelu(x) + std::log1p(std::exp(-std::abs(x))); }
double RealElu(double x, double alpha) { return x < 0 ? alpha * std::expm1(x) : x; }

// Arithmetic on these wraps around.
template <class T>
std::make_unsigned_t<T> Bits(T x) {
  return x;
}

template <class T>
bool IsNegative(T x) {
  return x != 0 && !(x > 0);
}

// Gives `use` the forms that the row of `function` has after its traits.
template <class Use>
HWY_INLINE auto Define(UnaryFunction function, Use use) {
  using enum UnaryKind;
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  using V = F32x4;
  const double alpha = function.alpha;
  const double beta = function.beta;
  switch (function.kind) {
#define UNARY(kind, traits, ...) \
  case kind:                     \
    return use(__VA_ARGS__);
#include "kernels/elementwise/unary_functions.inc"
#undef UNARY
  }
  __builtin_unreachable();
}

// Models seldom compute in the other types, whose loops are plain ones.

Fault Float64Loop(const Tile& tile, const LoopParameters& parameters) {
  return Define(parameters.unary, [&]<class Real>(TileLoop, Real real, auto...) {
    if constexpr (!std::is_null_pointer_v<Real>) {
      using Result = std::conditional_t<std::is_same_v<decltype(real(0.0)), bool>, bool, double>;
      EachUnary<double>(tile, [=](double x) -> Result { return real(x); });
    }
    return Fault::kNone;
  });
}

template <class T>
Fault IntegerLoop(const Tile& tile, const LoopParameters& parameters) {
  return Define(parameters.unary, [&](TileLoop, auto, auto... integer) {
    (EachUnary<T>(tile, [=](T x) { return static_cast<T>(integer(x)); }), ...);
    return Fault::kNone;
  });
}

}  // namespace

TileLoop FindFloat32Loop(UnaryKind kind) {
  return Define({kind}, [](TileLoop loop, auto...) { return loop; });
}

TileLoop FindUnaryLoop(UnaryKind kind, ElementType type) {
  using enum ElementType;
  if (kind == UnaryKind::kNot) {
    using Bytes = hn::Vec128<uint8_t>;
    constexpr TileLoop kNegate =
        UnaryLoop<uint8_t>([](Bytes x) { return x ^ hn::Set(hn::DFromV<Bytes>(), 1); });
    return type == kBool ? kNegate : nullptr;
  }
  if (type == kFloat32) return FindFloat32Loop(kind);
  const auto [takes_reals, takes_integers] =
      Define({kind}, []<class Real>(TileLoop, Real, auto... integer) {
        return std::pair(!std::is_null_pointer_v<Real>, sizeof...(integer) > 0);
      });
  if (type == kFloat64 && takes_reals) return Float64Loop;
  if (!takes_integers) return nullptr;
  if (type == kInt32) return IntegerLoop<int32_t>;
  if (type == kInt64) return IntegerLoop<int64_t>;
  return type == kUint64 ? IntegerLoop<uint64_t> : nullptr;
}

}  // namespace sanderling
