// The element-wise functions, as data.
#ifndef SANDERLING_KERNELS_ELEMENTWISE_FUNCTIONS_H_
#define SANDERLING_KERNELS_ELEMENTWISE_FUNCTIONS_H_

#include <cstdint>

namespace sanderling {

enum class UnaryKind : uint8_t {
  kAbs,
  kNeg,
  kSign,
  kCeil,
  kFloor,
  kRound,
  kReciprocal,
  kSqrt,
  kRsqrt,
  kSquare,
  kCube,
  kExp,
  kLog,
  kErf,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kRelu,
  kClamp,  // To [alpha, beta].
  kLeakyRelu,
  kThresholdedRelu,
  kElu,
  kSelu,  // beta is ONNX's gamma.
  kCelu,
  kShrink,  // alpha is ONNX's bias, beta its lambd.
  kSigmoid,
  kHardSigmoid,
  kHardSwish,
  kSwish,  // x * sigmoid(alpha * x)
  kSoftplus,
  kSoftsign,
  kMish,
  kGelu,
  kGeluTanh,
  kAffine,  // alpha * x + beta
  kNot,
  kBitwiseNot,
  kIsNan,
  kIsInf,  // Detects +inf if alpha is not 0, and -inf if beta is not 0.
};

// A function of one operand. `alpha` and `beta` are ONNX's attributes of those names unless noted.
struct UnaryFunction {
  UnaryKind kind;
  float alpha = 0;
  float beta = 0;
};

enum class BinaryKind : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kPow,
  kMod,   // With the sign of the divisor.
  kFmod,  // With the sign of the dividend.
  kMin,
  kMax,
  kPRelu,
  kAnd,  // These three are bitwise, which on bools is logical.
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,  // Arithmetic on signed types.
  kRotateLeft,
  kRotateRight,
  kEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_FUNCTIONS_H_
