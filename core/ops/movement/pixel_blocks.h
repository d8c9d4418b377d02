#ifndef SANDERLING_OPS_MOVEMENT_PIXEL_BLOCKS_H_
#define SANDERLING_OPS_MOVEMENT_PIXEL_BLOCKS_H_

#include <cstdint>

#include "graph/op.h"

namespace sanderling {

// Trades the channels of a channels-last image [n, height, width, channels] for square blocks of
// pixels, or the other way.
class PixelBlocks final : public Op {
 public:
  enum class Direction : uint8_t { kDepthToSpace, kSpaceToDepth };
  // Which varies slowest along the deep channel axis: the place in the block, or the channel.
  enum class Order : uint8_t { kPlaceMajor, kChannelMajor };

  PixelBlocks(Direction direction, int64_t side, Order order);

  Direction direction() const { return direction_; }
  int64_t side() const { return side_; }
  Order order() const { return order_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  Direction direction_;
  int64_t side_;
  Order order_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_MOVEMENT_PIXEL_BLOCKS_H_
