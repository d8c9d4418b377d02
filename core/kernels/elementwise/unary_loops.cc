// The functions of one operand on the types that models seldom compute in. These loops choose the
// function anew for each element, which costs a nanosecond and saves a loop for each.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "kernels/elementwise/elementwise.h"
#include "kernels/elementwise/tile_sweep.h"

namespace sanderling {
namespace {

using enum UnaryKind;

// These two pass a NaN in `x` on.
double Clamp(double x, double min, double max) { return std::min(std::max(x, min), max); }
double Relu(double x) { return std::max(x, 0.0); }

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Softplus(double x) { return Relu(x) + std::log1p(std::exp(-std::abs(x))); }
double Elu(double x, double alpha) { return x < 0 ? alpha * std::expm1(x) : x; }

double OfFloat64(UnaryFunction function, double x) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  const double alpha = function.alpha;
  const double beta = function.beta;
  // clang-format off
  switch (function.kind) {
    case kAbs: return std::abs(x);
    case kNeg: return -x;
    case kSign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case kCeil: return std::ceil(x);
    case kFloor: return std::floor(x);
    case kRound: return std::nearbyint(x);
    case kReciprocal: return 1 / x;
    case kSqrt: return std::sqrt(x);
    case kRsqrt: return 1 / std::sqrt(x);
    case kSquare: return x * x;
    case kCube: return x * x * x;
    case kExp: return std::exp(x);
    case kLog: return std::log(x);
    case kErf: return std::erf(x);
    case kSin: return std::sin(x);
    case kCos: return std::cos(x);
    case kTan: return std::tan(x);
    case kAsin: return std::asin(x);
    case kAcos: return std::acos(x);
    case kAtan: return std::atan(x);
    case kSinh: return std::sinh(x);
    case kCosh: return std::cosh(x);
    case kTanh: return std::tanh(x);
    case kAsinh: return std::asinh(x);
    // Below -2, musl gives a number or an infinity.
    case kAcosh: return x < 1 ? std::numeric_limits<double>::quiet_NaN() : std::acosh(x);
    case kAtanh: return std::atanh(x);
    case kRelu: return Relu(x);
    case kClamp: return Clamp(x, alpha, beta);
    case kLeakyRelu: return x < 0 ? alpha * x : x;
    case kThresholdedRelu: return x > alpha ? x : 0;
    case kElu: return Elu(x, alpha);
    case kSelu: return beta * Elu(x, alpha);
    case kCelu: return x < 0 ? alpha * std::expm1(x / alpha) : x;
    case kShrink: return x < -beta ? x + alpha : x > beta ? x - alpha : 0;
    case kSigmoid: return Sigmoid(x);
    case kHardSigmoid: return Clamp(alpha * x + beta, 0, 1);
    case kHardSwish: return x * Clamp(x / 6 + 0.5, 0, 1);
    case kSwish: return x * Sigmoid(alpha * x);
    case kSoftplus: return Softplus(x);
    case kSoftsign: return x / (1 + std::abs(x));
    case kMish: return x * std::tanh(Softplus(x));
    case kGelu: return x / 2 * std::erfc(-x / sqrt2);
    case kGeluTanh: return x * Sigmoid(2 * sqrt2 * inv_sqrtpi * (x + 0.044715 * x * x * x));
    case kAffine: return alpha * x + beta;
    default: return x;
  }
  // clang-format on
}

Fault Float64Loop(const Tile& tile, const LoopParameters& parameters) {
  return EachUnary<double>(tile, [&](double x) { return OfFloat64(parameters.unary, x); });
}

Fault Float64PredicateLoop(const Tile& tile, const LoopParameters& parameters) {
  const UnaryFunction function = parameters.unary;
  return EachUnary<double>(tile, [=](double x) {
    if (function.kind == kIsNan) return std::isnan(x);
    return std::isinf(x) && (x > 0 ? function.alpha : function.beta) != 0;
  });
}

// The arithmetic is unsigned, so that it wraps around.
template <class T>
Fault IntegerLoop(const Tile& tile, const LoopParameters& parameters) {
  using Unsigned = std::make_unsigned_t<T>;
  const UnaryKind kind = parameters.unary.kind;
  return EachUnary<T>(tile, [=](T x) -> Unsigned {
    const Unsigned bits = x;
    const bool is_negative = x != 0 && !(x > 0);
    // clang-format off
    switch (kind) {
      case kAbs: return is_negative ? -bits : bits;
      case kNeg: return -bits;
      case kSign: return is_negative ? -1 : x != 0;
      case kSquare: return bits * bits;
      case kCube: return bits * bits * bits;
      case kRelu: return is_negative ? 0 : bits;
      default: return ~bits;
    }
    // clang-format on
  });
}

constexpr bool IsExactOnIntegers(UnaryKind kind) {
  return kind == kAbs || kind == kNeg || kind == kSign || kind == kSquare || kind == kCube ||
         kind == kRelu || kind == kBitwiseNot;
}

}  // namespace

TileLoop FindUnaryLoop(UnaryKind kind, ElementType type) {
  using enum ElementType;
  if (kind == kNot) {
    using Bytes = hn::Vec128<uint8_t>;
    constexpr TileLoop kNegate =
        UnaryLoop<uint8_t>([](Bytes x) { return x ^ hn::Set(hn::DFromV<Bytes>(), 1); });
    return type == kBool ? kNegate : nullptr;
  }
  if (type == kFloat32) return FindFloat32Loop(kind);
  if (type == kFloat64 && kind != kBitwiseNot) {
    return IsPredicate(kind) ? Float64PredicateLoop : Float64Loop;
  }
  if (!IsExactOnIntegers(kind)) return nullptr;
  if (type == kInt32) return IntegerLoop<int32_t>;
  if (type == kInt64) return IntegerLoop<int64_t>;
  return type == kUint64 ? IntegerLoop<uint64_t> : nullptr;
}

}  // namespace sanderling
