#include "ops/movement/pixel_blocks.h"

#include "base/limits.h"
#include "ops/movement/copy_kernels.h"

namespace sanderling {

namespace {

Dim DivideExactly(Dim size, int64_t divisor, std::string_view what) {
  Require(!size.is_integer() || size.value() % divisor == 0, "the {}, {}, is not a multiple of {}",
          what, size, divisor);
  return size / divisor;
}

}  // namespace

PixelBlocks::PixelBlocks(Direction direction, int64_t side, Order order)
    : Op(direction == Direction::kDepthToSpace ? "DepthToSpace" : "SpaceToDepth",
         {.selects = InputSet(0)}),
      direction_(direction),
      side_(side),
      order_(order) {
  Require(side > 0 && side <= kMaxElements, "the block size {} is out of range", side);
}

Facts PixelBlocks::Infer(const Inputs& in) const {
  const Fact& image = in[0];
  if (!image.has_rank()) return {Fact::OfRank(image.type(), 4)};
  Require(image.rank() == 4, "the input has rank {}, not 4", image.rank());
  const Dims& dims = image.dims();
  const int64_t area = side_ * side_;
  if (direction_ == Direction::kDepthToSpace) {
    return {Fact(image.type(), {dims[0], dims[1] * side_, dims[2] * side_,
                                DivideExactly(dims[3], area, "number of channels")})};
  }
  return {Fact(image.type(), {dims[0], DivideExactly(dims[1], side_, "height"),
                              DivideExactly(dims[2], side_, "width"), dims[3] * area})};
}

Kernel PixelBlocks::Prepare(const Inputs& in, const Facts& out) const {
  const bool to_space = direction_ == Direction::kDepthToSpace;
  const Shape deep = (to_space ? in[0] : out[0]).shape();
  const int64_t channels = deep[3] / (side_ * side_);
  const int64_t place_stride = order_ == Order::kPlaceMajor ? channels : 1;
  const int64_t channel_stride = order_ == Order::kPlaceMajor ? 1 : side_ * side_;

  // The shallow image in row-major order, with each of its spatial axes split by block.
  const Shape sizes = {deep[0] * deep[1], side_, deep[2], side_, channels};
  const Shape shallow_strides = sizes.Strides();
  const Shape deep_strides = {deep[2] * deep[3], side_ * place_stride, deep[3], place_stride,
                              channel_stride};
  return CopyKernel(StridedCopy(ByteWidth(in[0].type()), sizes,
                                {to_space ? deep_strides : shallow_strides},
                                {to_space ? shallow_strides : deep_strides}));
}

}  // namespace sanderling
