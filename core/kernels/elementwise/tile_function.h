#ifndef SANDERLING_KERNELS_ELEMENTWISE_TILE_FUNCTION_H_
#define SANDERLING_KERNELS_ELEMENTWISE_TILE_FUNCTION_H_

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/tile.h"

namespace sanderling {

// One element-wise function on one element type. If that type has no loop of its own, each tile is
// widened to a type that has, and the results are narrowed again.
class TileFunction {
 public:
  TileFunction(UnaryFunction function, ElementType type);
  TileFunction(BinaryKind kind, ElementType type);

  // Whether the function takes the type at all.
  bool exists() const { return loop_ != nullptr; }
  size_t operand_count() const { return operand_count_; }
  ElementType result_type() const { return gives_bools_ ? ElementType::kBool : type_; }
  // Of one element, as in ParallelFor.
  size_t cost() const { return cost_; }
  // The most elements that a tile may have.
  size_t tile_limit() const { return type_ == compute_type_ ? SIZE_MAX : kWidenedTile; }

  // The result's rows must follow each other without gaps if there is a limit.
  Fault operator()(const Tile& tile) const {
    return type_ == compute_type_ ? loop_(tile, parameters_) : RunWidened(tile);
  }

 private:
  // Two operands of eight bytes then fill a quarter of a first-level cache.
  static constexpr size_t kWidenedTile = 512;

  Fault RunWidened(const Tile& tile) const;

  TileLoop loop_ = nullptr;
  LoopParameters parameters_;
  ElementType type_;
  ElementType compute_type_;
  uint8_t operand_count_;
  uint8_t cost_;
  bool gives_bools_;
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_TILE_FUNCTION_H_
