#include "ops/reduction/channel_vector.h"

#include <algorithm>
#include <utility>

#include "ops/movement/views.h"

namespace sanderling {
namespace {

// A vector `x` is a batch with one channel.
Ints AlignedSizes(const Fact& values, const Fact& x) {
  const Dim channels = x.rank() >= 2 ? x.dim(1) : 1;
  Require(MayEqual(values.count(), channels), "the input has {} channels, but an operand is {}",
          channels, values);
  Ints sizes(std::max<size_t>(x.rank(), 2) - 1, 1);
  sizes[0] = -1;
  return sizes;
}

// Inputs: the values, and x.
class AlignChannels final : public ViewOp {
 public:
  AlignChannels() : ViewOp("AlignChannels") {}

  Facts Infer(const Inputs& in) const override {
    if (!in[1].has_rank()) return {Fact::Unranked(in[0].type())};
    Dims dims = ToDims(AlignedSizes(in[0], in[1]));
    dims[0] = in[0].count();
    return {in[0].Reshaped(std::move(dims))};
  }
};

}  // namespace

Wire AlongChannels(Builder& builder, Wire values, Wire x) {
  // A Reshape does not read x, and so folds away.
  if (x->fact.has_rank()) return Reshaped(builder, values, AlignedSizes(values->fact, x->fact));
  return builder.Add<AlignChannels>({values, x});
}

}  // namespace sanderling
