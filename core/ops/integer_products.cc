#include "ops/integer_products.h"

#include "ops/cast.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/quantize.h"
#include "ops/transpose.h"
#include "ops/views.h"

namespace sanderling {
namespace {

using enum ElementType;

void RequireType(Wire operand, ElementType type, const char* role) {
  if (operand == nullptr) return;
  Require(operand->fact.type() == type, "{} is {}, but must be {}", role, operand->fact.type(),
          type);
}

// Checks the types, and makes a scalar of each parameter that has one element.
void Normalize(Builder& builder, IntegerOperands& operands) {
  auto& [x, weights, x_zero, weight_zero, bias, scale, shift, y_zero] = operands;
  for (const Wire operand : {x, weights, y_zero}) {
    if (operand == nullptr) continue;
    Require(IsByte(operand->fact.type()), "an operand is {}, but must be int8 or uint8",
            operand->fact.type());
  }
  RequireType(x_zero, x->fact.type(), "the zero point of the input");
  RequireType(weight_zero, weights->fact.type(), "the zero point of the weights");
  RequireType(bias, kInt32, "the bias");
  RequireType(scale, kFloat32, "the scale");
  RequireType(shift, kFloat32, "the bias");
  for (Wire* parameter : {&x_zero, &weight_zero, &bias, &scale, &shift, &y_zero}) {
    if (*parameter != nullptr && (*parameter)->fact.count() == 1 && (*parameter)->fact.rank() > 0) {
      *parameter = Reshaped(builder, *parameter, Ints{});
    }
  }
}

Wire Centered(Builder& builder, Wire x, Wire zero, ElementType type) {
  x = CastTo(builder, x, type);
  return zero == nullptr ? x : Apply(builder, BinaryKind::kSub, x, CastTo(builder, zero, type));
}

// What follows the sums, as nodes of their own.
Wire Finished(Builder& builder, Wire sums, const IntegerOperands& operands) {
  const auto apply = [&](BinaryKind kind, Wire y, Wire operand) {
    return operand == nullptr ? y : Apply(builder, kind, y, operand);
  };
  Wire y = apply(BinaryKind::kAdd, CastTo(builder, sums, kInt32), operands.bias);
  if (operands.scale == nullptr) return y;
  y = apply(BinaryKind::kMul, CastTo(builder, y, kFloat32), operands.scale);
  y = apply(BinaryKind::kAdd, y, operands.shift);
  if (operands.y_zero == nullptr) return y;
  y = apply(BinaryKind::kAdd, Apply(builder, {UnaryKind::kRound}, y),
            CastTo(builder, operands.y_zero, kFloat32));
  return Quantized(builder, y, ScalarLike(builder, y, 1), nullptr, operands.y_zero->fact.type());
}

}  // namespace

Wire IntegerMatrixProduct(Builder& builder, IntegerOperands operands) {
  Normalize(builder, operands);
  // float32 is the fastest type, and holds sums of 2^24 / 255^2 products exactly.
  const Dims& sizes = operands.x->fact.dims();
  const bool is_short = !sizes.empty() && sizes.back().is_integer() && sizes.back().value() <= 258;
  const ElementType type = is_short ? kFloat32 : kInt32;
  const Wire a = Centered(builder, operands.x, operands.x_zero, type);
  const Wire b = Centered(builder, operands.weights, operands.weight_zero, type);
  return Finished(builder, builder.Add<MatMul>({a, b}), operands);
}

Wire IntegerConvolution(Builder& builder, IntegerOperands operands, const Window& window,
                        int64_t groups) {
  Normalize(builder, operands);
  // Reversing the axes of the weights puts their channels last, whatever their rank.
  const auto reversed = [&](Wire x) { return builder.Add<Transpose>({x}, Shape{}); };
  const Wire x = Centered(builder, operands.x, operands.x_zero, kFloat64);
  const Wire weights =
      reversed(Centered(builder, reversed(operands.weights), operands.weight_zero, kFloat64));
  return Finished(builder, builder.Add<Conv>({x, weights}, window, groups), operands);
}

}  // namespace sanderling
