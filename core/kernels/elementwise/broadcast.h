// Cuts an element-wise operation on operands that broadcast into tiles, and shares them out.
#ifndef SANDERLING_KERNELS_ELEMENTWISE_BROADCAST_H_
#define SANDERLING_KERNELS_ELEMENTWISE_BROADCAST_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function_ref.h"
#include "base/limits.h"
#include "kernels/elementwise/tile.h"
#include "tensor/shape.h"

namespace sanderling {

// The shape of a tensor, and the bytes of one of its elements.
struct OperandLayout {
  Shape shape;
  size_t width;
};

class BroadcastPlan {
 public:
  static constexpr size_t kMaxOperands = 8;

  // `result`, which is not empty, has the shape to which the operands broadcast. No tile has more
  // than `tile_limit` elements, which is 256 or more. `cost` is that of one, as in ParallelFor.
  BroadcastPlan(std::span<const OperandLayout> operands, const OperandLayout& result,
                size_t tile_limit, size_t cost);

  // Calls `work(tile)`, on any thread, for tiles that cover the result. Gives one of its faults.
  template <class Work>
  Fault Run(const void* const* operands, void* result, const Work& work) const {
    if (!is_one_tile_) return Share(operands, result, work);
    TileOperand parts[kMaxOperands];
    return work(TileAt(operands, parts, result));
  }

 private:
  using Visitor = FunctionRef<Fault(const Tile&)>;

  // Neighbouring axes along which the same operands broadcast are merged into one.
  struct Axis {
    size_t size = 1;
    std::array<size_t, kMaxOperands> strides{};  // In bytes; 0 where the operand broadcasts.
  };

  // The whole of the two innermost axes, from the given addresses on.
  Tile TileAt(const void* const* operands, TileOperand* parts, void* result) const;
  Fault Share(const void* const* operands, void* result, Visitor visit) const;
  Fault Walk(const void* const* operands, void* result, size_t begin, size_t end,
             Visitor visit) const;
  Fault VisitInLongRows(const Tile& tile, Visitor visit) const;

  size_t operand_count_;
  size_t result_width_;
  size_t count_;
  size_t tile_limit_;
  size_t cost_;
  size_t rank_ = 0;
  bool is_one_tile_;
  bool lengthens_rows_;
  std::array<Axis, kMaxRank> axes_;  // The innermost first.
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ELEMENTWISE_BROADCAST_H_
