#include "ops/convolution/col2im.h"

#include <cstring>
#include <numeric>
#include <utility>

#include "base/limits.h"
#include "ops/indexing/index_shapes.h"
#include "ops/movement/copy_kernels.h"
#include "ops/shapes/contents.h"

namespace sanderling {

namespace {

void RequireAtLeast(const Ints& values, int64_t least, std::string_view name) {
  for (const int64_t value : values) {
    Require(value >= least && value <= kMaxElements, "the {} {} are out of range", name, values);
  }
}

int64_t ValueOr(const Ints& values, size_t index, int64_t fallback) {
  return values.empty() ? fallback : values[index];
}

}  // namespace

Col2Im::Col2Im(Ints strides, Ints dilations, Ints pads)
    : Op("Col2Im", {.parameters = InputSet(1, 2)}),
      strides_(std::move(strides)),
      dilations_(std::move(dilations)),
      pads_(std::move(pads)) {
  RequireAtLeast(strides_, 1, "strides");
  RequireAtLeast(dilations_, 1, "dilations");
  RequireAtLeast(pads_, 0, "pads");
}

Dim Col2Im::PlaceCount(size_t axis, Dim image_size, Dim block_size) const {
  const Dim padded =
      image_size + ValueOr(pads_, axis, 0) + ValueOr(pads_, axis + pads_.size() / 2, 0);
  const Dim room = padded - (block_size - 1) * ValueOr(dilations_, axis, 1) - 1;
  Require(!block_size.is_integer() || block_size.value() > 0, "a block size is {}", block_size);
  Require(!room.is_integer() || room.value() >= 0, "the block is larger than the image");
  return room / ValueOr(strides_, axis, 1) + 1;
}

Facts Col2Im::Infer(const Inputs& in) const {
  const Fact& columns = in[0];
  Require(columns.type() != ElementType::kString, "strings cannot be added");
  const std::optional<Dims> image = ListedDims(in[1]);
  const std::optional<Dims> block = ListedDims(in[2]);
  if (!image || !block || !columns.has_rank()) return {Fact::Unranked(columns.type())};
  Require(columns.rank() == 3, "the input has rank {}, not 3", columns.rank());
  const size_t rank = image->size();
  Require(block->size() == rank && (strides_.empty() || strides_.size() == rank) &&
              (dilations_.empty() || dilations_.size() == rank) &&
              (pads_.empty() || pads_.size() == 2 * rank),
          "the block, the strides, the dilations and the pads must all be for {} axes", rank);

  Dim places = 1;
  for (size_t axis = 0; axis < rank; ++axis) {
    places = places * PlaceCount(axis, (*image)[axis], (*block)[axis]);
  }
  Require(MayEqual(places, columns.dim(2)), "the image has {} blocks, but the input has {}", places,
          columns.dim(2));
  const Dim channels = columns.dim(1) / Product(*block);
  Require(!channels.is_integer() || MayEqual(channels * Product(*block), columns.dim(1)),
          "{} rows are not a whole number of blocks of {}", columns.dim(1), *block);
  return {Fact(columns.type(), Joined({Dims{columns.dim(0), channels}, *image}))};
}

Kernel Col2Im::Prepare(const Inputs& in, const Facts& out) const {
  const Shape image(*ListedInts(in[1]));
  const Shape block(*ListedInts(in[2]));
  Shape places;
  for (size_t axis = 0; axis < image.size(); ++axis) {
    places.push_back(PlaceCount(axis, image[axis], block[axis]).value());
  }

  // Where each element of one channel's columns goes in that channel's image.
  const size_t place_count = places.Count();
  std::vector<Position> positions(block.Count() * place_count);
  const Shape image_strides = image.Strides();
  for (size_t i = 0; i < positions.size(); ++i) {
    auto element = static_cast<int64_t>(i / place_count);
    auto place = static_cast<int64_t>(i % place_count);
    for (size_t axis = image.size(); axis-- > 0 && positions[i] != kNowhere;) {
      const int64_t index = place % places[axis] * ValueOr(strides_, axis, 1) +
                            element % block[axis] * ValueOr(dilations_, axis, 1) -
                            ValueOr(pads_, axis, 0);
      const bool is_inside = index >= 0 && index < image[axis];
      positions[i] = is_inside ? positions[i] + index * image_strides[axis] : kNowhere;
      place /= places[axis];
      element /= block[axis];
    }
  }

  // Neighbours join into the longest runs that suit them all.
  size_t run = positions.size();
  for (size_t i = 1; i < positions.size(); ++i) {
    const Position before = positions[i - 1];
    if (positions[i] != (before == kNowhere ? kNowhere : before + 1)) run = std::gcd(run, i);
  }
  std::vector<Position> starts;
  for (size_t i = 0; i < positions.size(); i += run) starts.push_back(positions[i]);

  const RunLayout planes = RunsAlong(out[0], 1);
  return [planes, run, starts = std::move(starts)](const Call& call) {
    const ElementType type = call.input(0).type();
    std::memset(call.out(), 0, call.output(0).byte_size());
    for (size_t plane = 0; plane < planes.blocks * planes.entries; ++plane) {
      CombineRuns(BinaryKind::kAdd, type,
                  call.in(0) + plane * starts.size() * run * ByteWidth(type), run, starts,
                  /*unit=*/1, call.out() + plane * planes.run_bytes);
    }
  };
}

}  // namespace sanderling
