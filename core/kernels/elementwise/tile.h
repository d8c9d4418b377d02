// The unit of element-wise work, and the innermost loops that do it.
#ifndef SANDERLING_KERNELS_ELEMENTWISE_TILE_H_
#define SANDERLING_KERNELS_ELEMENTWISE_TILE_H_

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/functions.h"
#include "tensor/element_type.h"

namespace sanderling {

// The elements that one operand has for a tile. A loop may read a cache line past them.
struct TileOperand {
  const void* data;
  size_t stride;  // Bytes from one row to the next.
  bool repeats;   // Whether a row is one element over and over.
};

// A rectangle of results, which is not empty. Unless it has one column, some operand does not
// repeat. An operand may lie exactly where the result does.
struct Tile {
  size_t rows;
  size_t columns;
  const TileOperand* operands;
  void* result;
  size_t result_stride;
};

// What a loop needs to know besides the data.
struct LoopParameters {
  UnaryFunction unary{};
  // The width of the integers before they were widened.
  int bits = 0;
};

// Why some element has no result. A loop may run on any thread, so it cannot throw.
enum class Fault : uint8_t { kNone, kDivisionByZero, kQuotientOverflow };

using TileLoop = Fault (*)(const Tile& tile, const LoopParameters& parameters);

// Each gives null if it has no loop for the function on exactly that type.
TileLoop FindUnaryLoop(UnaryKind kind, ElementType type);
TileLoop FindBinaryLoop(BinaryKind kind, ElementType type);
TileLoop FindFloat32Loop(UnaryKind kind);
TileLoop FindFloat32Loop(BinaryKind kind);
TileLoop FindBitLoop(BinaryKind kind, ElementType type);

// Chooses by a first operand of bools between two whose elements are `width` bytes.
TileLoop FindSelectLoop(size_t width);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_TILE_H_
