// The element-wise functions, as data. Their order means nothing.
#ifndef SANDERLING_KERNELS_ELEMENTWISE_FUNCTIONS_H_
#define SANDERLING_KERNELS_ELEMENTWISE_FUNCTIONS_H_

#include <cstdint>
#include <string_view>

namespace sanderling {

// What one element takes: a pass over memory, a polynomial, or a long function.
enum class Effort : uint8_t { kLight, kMedium, kHeavy };

struct FunctionTraits {
  const char* name;
  Effort effort = Effort::kLight;
  // Whether each element counts as a division in a report.
  bool divides = false;
  // Whether it counts as a multiply-add. So does that of any unary function that does not divide.
  bool multiply_adds = false;
  // Otherwise the result has the type of the operands.
  bool gives_bools = false;
  // Whether it works on the bits of integers, at their own width.
  bool bitwise = false;
  // Whether a bitwise function takes bools too.
  bool logical = false;
  bool commutative = false;
};

// Each row is a kind, and then its FunctionTraits. binary_loops.cc defines these for the CPU, and
// bit_loops.cc the bitwise ones.
#define SANDERLING_BINARY_FUNCTIONS(X)                                                             \
  X(kAdd, "Add", .multiply_adds = true, .commutative = true)                                       \
  X(kSub, "Sub", .multiply_adds = true)                                                            \
  X(kMul, "Mul", .multiply_adds = true, .commutative = true)                                       \
  X(kDiv, "Div", .divides = true)                                                                  \
  X(kPow, "Pow", .effort = Effort::kHeavy, .multiply_adds = true)                                  \
  X(kMod, "Mod", .effort = Effort::kHeavy, .divides = true)   /* With the sign of the divisor. */  \
  X(kFmod, "Fmod", .effort = Effort::kHeavy, .divides = true) /* With the sign of the dividend. */ \
  X(kMin, "Min", .commutative = true)                                                              \
  X(kMax, "Max", .commutative = true)                                                              \
  X(kPRelu, "PRelu", .multiply_adds = true)                                                        \
  X(kAnd, "And", .bitwise = true, .logical = true, .commutative = true)                            \
  X(kOr, "Or", .bitwise = true, .logical = true, .commutative = true)                              \
  X(kXor, "Xor", .bitwise = true, .logical = true, .commutative = true)                            \
  X(kShiftLeft, "ShiftLeft", .bitwise = true)                                                      \
  X(kShiftRight, "ShiftRight", .bitwise = true) /* Arithmetic on signed types. */                  \
  X(kRotateLeft, "RotateLeft", .bitwise = true)                                                    \
  X(kRotateRight, "RotateRight", .bitwise = true)                                                  \
  X(kEqual, "Equal", .gives_bools = true, .commutative = true)                                     \
  X(kLess, "Less", .gives_bools = true)                                                            \
  X(kLessOrEqual, "LessOrEqual", .gives_bools = true)                                              \
  X(kGreater, "Greater", .gives_bools = true)                                                      \
  X(kGreaterOrEqual, "GreaterOrEqual", .gives_bools = true)

#define SANDERLING_KIND(kind, ...) kind,
enum class BinaryKind : uint8_t { SANDERLING_BINARY_FUNCTIONS(SANDERLING_KIND) };
#undef SANDERLING_KIND

enum class UnaryKind : uint8_t {
#define UNARY(kind, ...) kind,
#include "kernels/elementwise/unary_functions.inc"
#undef UNARY
};

// A function of one operand. `alpha` and `beta` are ONNX's attributes of those names unless noted.
struct UnaryFunction {
  UnaryKind kind;
  float alpha = 0;
  float beta = 0;
};

const FunctionTraits& TraitsOf(UnaryKind kind);
const FunctionTraits& TraitsOf(BinaryKind kind);

inline std::string_view Name(UnaryKind kind) { return TraitsOf(kind).name; }
inline std::string_view Name(BinaryKind kind) { return TraitsOf(kind).name; }

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_FUNCTIONS_H_
