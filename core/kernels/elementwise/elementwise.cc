#include "kernels/elementwise/elementwise.h"

#include "kernels/elementwise/tile.h"

namespace sanderling {
namespace {

void ApplyToRow(BinaryKind kind, const TileOperand* operands, float* result, size_t count) {
  if (count > 0) FindFloat32Loop(kind)({1, count, operands, result, 0}, {});
}

}  // namespace

void ApplyBinary(BinaryKind kind, const float* a, const float* b, float* result, size_t count) {
  const TileOperand operands[] = {{a, 0, false}, {b, 0, false}};
  ApplyToRow(kind, operands, result, count);
}

void ApplyBinary(BinaryKind kind, const float* a, float b, float* result, size_t count) {
  const TileOperand operands[] = {{a, 0, false}, {&b, 0, true}};
  ApplyToRow(kind, operands, result, count);
}

}  // namespace sanderling
