#include "kernels/elementwise/tile_function.h"

#include "kernels/elementwise/convert.h"

namespace sanderling {
namespace {

// In multiply-adds of a matrix product.
uint8_t CostOf(Effort effort) {
  return effort == Effort::kLight ? 6 : effort == Effort::kMedium ? 24 : 96;
}

}  // namespace

TileFunction::TileFunction(UnaryFunction function, ElementType type)
    : parameters_{function},
      type_(type),
      operand_count_(1),
      cost_(CostOf(TraitsOf(function.kind).effort)),
      gives_bools_(TraitsOf(function.kind).gives_bools) {
  // ONNX lets integers into a few functions of reals, such as Shrink.
  for (const ElementType candidate : {type, ComputeType(type), ElementType::kFloat64}) {
    compute_type_ = candidate;
    loop_ = FindUnaryLoop(function.kind, candidate);
    if (exists() || !(IsFloat(type) || IsInteger(type))) break;
  }
}

TileFunction::TileFunction(BinaryKind kind, ElementType type)
    : loop_(FindBinaryLoop(kind, type)),
      parameters_{.bits = BitWidth(type)},
      type_(type),
      compute_type_(type),
      operand_count_(2),
      cost_(CostOf(TraitsOf(kind).effort)),
      gives_bools_(TraitsOf(kind).gives_bools) {
  if (exists() || TraitsOf(kind).bitwise || type == ElementType::kString) return;
  compute_type_ = ComputeType(type);
  loop_ = FindBinaryLoop(kind, compute_type_);
}

Fault TileFunction::RunWidened(const Tile& tile) const {
  // Eight more elements make room for a cache line that starts at the last.
  alignas(16) std::byte wide[3][(kWidenedTile + 8) * sizeof(double)];
  const size_t width = ByteWidth(compute_type_);
  TileOperand operands[2];
  for (size_t i = 0; i < operand_count_; ++i) {
    const TileOperand& narrow = tile.operands[i];
    size_t rows = narrow.stride == 0 ? 1 : tile.rows;
    size_t columns = narrow.repeats ? 1 : tile.columns;
    operands[i] = {wide[i], narrow.stride == 0 ? 0 : columns * width, narrow.repeats};
    if (narrow.stride == columns * ByteWidth(type_)) {
      columns *= rows;
      rows = 1;
    }
    for (size_t row = 0; row < rows; ++row) {
      ConvertElements(type_, static_cast<const std::byte*>(narrow.data) + row * narrow.stride,
                      compute_type_, wide[i] + row * columns * width, columns);
    }
  }

  Tile widened = tile;
  widened.operands = operands;
  if (gives_bools_) return loop_(widened, parameters_);
  widened.result = wide[2];
  widened.result_stride = tile.columns * width;
  const Fault fault = loop_(widened, parameters_);
  ConvertElements(compute_type_, wide[2], type_, tile.result, tile.rows * tile.columns);
  return fault;
}

}  // namespace sanderling
