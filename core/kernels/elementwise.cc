#include "kernels/elementwise.h"

#include "kernels/tile.h"

namespace sanderling {
namespace {

void ApplyToRow(TileLoop loop, UnaryFunction unary, const TileOperand* operands, float* result,
                size_t count) {
  if (count > 0) loop({1, count, operands, result, 0}, {unary});
}

}  // namespace

void ApplyUnary(UnaryFunction function, const float* x, float* result, size_t count) {
  const TileOperand operand{x, 0, false};
  ApplyToRow(FindFloat32Loop(function.kind), function, &operand, result, count);
}

void ApplyBinary(BinaryKind kind, const float* a, const float* b, float* result, size_t count) {
  const TileOperand operands[] = {{a, 0, false}, {b, 0, false}};
  ApplyToRow(FindFloat32Loop(kind), {}, operands, result, count);
}

void ApplyBinary(BinaryKind kind, const float* a, float b, float* result, size_t count) {
  const TileOperand operands[] = {{a, 0, false}, {&b, 0, true}};
  ApplyToRow(FindFloat32Loop(kind), {}, operands, result, count);
}

}  // namespace sanderling
