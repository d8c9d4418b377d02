#include "gpu/kernels/functions.h"

namespace sanderling::gpu {
namespace {

struct Formulas {
  const char* of_floats = nullptr;
  const char* of_ints = nullptr;
  const char* of_longs = nullptr;

  const char* For(ElementType type) const {
    return IsFloat(type) ? of_floats : type == ElementType::kInt64 ? of_longs : of_ints;
  }
};

// clang-format off
Formulas Of(UnaryKind kind) {
  using enum UnaryKind;
  switch (kind) {
    case kAbs: return {"abs(a)", "abs(a)", "long_abs(a)"};
    case kNeg: return {"-opaque(a)", "-a", "long_negate(a)"};
    case kSign: return {"select(sign(a), a, is_nan(a))", "sign(a)",
                        "long_of((i32(a.y) >> 31) | i32(any(a != vec2u())))"};
    case kCeil: return {"ceil(a)"};
    case kFloor: return {"floor(a)"};
    case kRound: return {"round(a)"};
    case kReciprocal: return {"1 / a"};
    case kSqrt: return {"sqrt(a)"};
    case kRsqrt: return {"inverseSqrt(a)"};
    case kSquare: return {"a * a", "a * a", "long_multiply(a, a)"};
    case kCube: return {"a * a * a", "a * a * a", "long_multiply(a, long_multiply(a, a))"};
    case kExp: return {"exp(a)"};
    case kLog: return {"logarithm(a)"};
    case kExpm1: return {"expm1(a)"};
    case kLog1p: return {"log1p(a)"};
    case kErf: return {"erf(a)"};
    case kSin: return {"sine(a, 0)"};
    case kCos: return {"sine(a, 1)"};
    case kTan: return {"sine(a, 0) / sine(a, 1)"};
    case kAsin: return {"arc_tangent(a / sqrt((1 - a) * (1 + a)))"};
    case kAcos: return {"2 * arc_tangent(sqrt((1 - a) / (1 + a)))"};
    case kAtan: return {"arc_tangent(a)"};
    case kSinh: return {"select(exp(abs(a) - 0.693147181) * sign(a), (expm1(a) - expm1(-a)) / 2, abs(a) < 10)"};
    case kCosh: return {"exp(a - 0.693147181) + exp(-a - 0.693147181)"};
    case kTanh: return {"hyperbolic_tangent(a)"};
    case kAsinh: return {"with_sign(select(log(abs(a)) + 0.693147181, "
                         "log1p(abs(a) + a * a / (1 + sqrt(1 + a * a))), abs(a) < 1e4), a)"};
    case kAcosh: return {"select(log1p(a - 1 + sqrt(a - 1) * sqrt(a + 1)), nan(), a < 1)"};
    case kAtanh: return {"(log1p(a) - log1p(-a)) / 2"};
    case kRelu: return {"relu(a)", "max(a, 0)", "select(a, vec2u(), i32(a.y) < 0)"};
    case kClamp: return {"limit(a, $alpha, $beta)"};
    case kLeakyRelu: return {"select(a, $alpha * a, a < 0)"};
    case kThresholdedRelu: return {"select(0, a, a > $alpha)"};
    case kElu: return {"select(a, $alpha * expm1(a), a < 0)"};
    case kSelu: return {"$beta * select(a, $alpha * expm1(a), a < 0)"};
    case kCelu: return {"select(a, $alpha * expm1(a / $alpha), a < 0)"};
    case kShrink: return {"select(select(0, a - $alpha, a > $beta), a + $alpha, a < -$beta)"};
    case kSigmoid: return {"sigmoid(a)"};
    case kHardSigmoid: return {"limit($alpha * a + $beta, 0, 1)"};
    case kHardSwish: return {"a * limit(a * (1. / 6) + 0.5, 0, 1)"};
    case kSwish: return {"a * sigmoid($alpha * a)"};
    case kSoftplus: return {"softplus(a)"};
    case kSoftsign: return {"a / (1 + abs(a))"};
    case kMish: return {"a * hyperbolic_tangent(softplus(a))"};
    case kGelu: return {"0.5 * a * erfc(-0.707106781 * a)"};
    case kGeluTanh: return {"a * sigmoid(1.59576912 * (a + 0.044715 * a * a * a))"};
    case kAffine: return {"$alpha * a + $beta"};
    case kNot: return {nullptr, "1 - a"};
    case kBitwiseNot: return {nullptr, "~a", "~a"};
    case kIsNan: return {"is_nan(a)"};
    case kIsInf: return {"is_infinite(a) && select($alpha, $beta, a < 0) != 0"};
    default: return {};
  }
}

Formulas Of(BinaryKind kind) {
  using enum BinaryKind;
  switch (kind) {
    case kAdd: return {"a + b", "a + b", "long_add(a, b)"};
    case kSub: return {"a - opaque(b)", "a - b", "long_add(a, long_negate(b))"};
    case kMul: return {"a * b", "a * b", "long_multiply(a, b)"};
    case kDiv: return {"a / opaque(b)", "a / b", "long_divide(a, b)"};
    case kPow: return {"power(a, b)"};
    case kMod: return {"float_modulo(a, b)", "int_modulo(a, b)", "long_modulo(a, b)"};
    case kFmod: return {"fmod(a, b)", "a - a / b * b", "long_remainder(a, b)"};
    case kMin: return {"smaller(a, b)", "min(a, b)", "select(a, b, long_less(b, a))"};
    case kMax: return {"larger(a, b)", "max(a, b)", "select(a, b, long_less(a, b))"};
    case kPRelu: return {"select(a, a * b, a < 0)", "select(a, a * b, a < 0)"};
    case kAnd: return {nullptr, "a & b", "a & b"};
    case kOr: return {nullptr, "a | b", "a | b"};
    case kXor: return {nullptr, "a ^ b", "a ^ b"};
    case kShiftLeft: return {nullptr, "select(0, a << u32(b), u32(b) < 32)"};
    case kShiftRight: return {nullptr, "a >> min(u32(b), 31)"};
    case kEqual: return {"a == b && !is_nan(a)", "a == b", "all(a == b)"};
    case kLess: return {"a < b", "a < b", "long_less(a, b)"};
    case kLessOrEqual: return {"a <= b", "a <= b", "!long_less(b, a)"};
    case kGreater: return {"a > b", "a > b", "long_less(b, a)"};
    case kGreaterOrEqual: return {"a >= b", "a >= b", "!long_less(a, b)"};
    default: return {};
  }
}
// clang-format on

}  // namespace

const char* Formula(UnaryKind kind, ElementType type) { return Of(kind).For(type); }

const char* Formula(BinaryKind kind, ElementType type) { return Of(kind).For(type); }

}  // namespace sanderling::gpu
