#include "ops/vision/indexed_pool.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "kernels/vision/indexed_pool.h"
#include "ops/float_operands.h"
#include "ops/shapes/contents.h"

namespace sanderling {
namespace {

std::span<const Dim> ImageAxes(const Fact& x) {
  Require(x.rank() >= 3, "the input needs a batch axis, a channel axis and a spatial axis");
  return std::span(x.dims()).subspan(2);
}

Fact WithImageAxes(const Fact& x, const Dims& sizes) {
  Dims dims = x.dims();
  std::ranges::copy(sizes, dims.begin() + 2);
  return {x.type(), std::move(dims)};
}

}  // namespace

IndexedMaxPool::IndexedMaxPool(Window window, bool column_major)
    : Op("IndexedMaxPool"), window_(std::move(window)), column_major_(column_major) {}

Facts IndexedMaxPool::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  RequireWideFloat(x);
  const Fact y = x.has_rank() ? WithImageAxes(x, window_.OutputSizes(ImageAxes(x))) : x.Like();
  return {y, y.Like(ElementType::kInt64)};
}

Kernel IndexedMaxPool::Prepare(const Inputs& in, const Facts& out) const {
  return [this, geometry = window_.Resolve(ImageAxes(in[0]))](const Call& call) {
    const Tensor& x = call.input(0);
    MaxPoolWithIndices(x.type(), geometry, x.shape().Count(0, 2), column_major_, x.data(),
                       call.out(0), call.out<int64_t>(1));
  };
}

MaxUnpool::MaxUnpool(Window window)
    : Op("MaxUnpool", {.parameters = InputSet(2)}), window_(std::move(window)) {}

Facts MaxUnpool::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  Require(MayEqual(x.count(), in[1].count()), "each value needs one index");
  if (in.has(2)) {
    const std::optional<Dims> sizes = ListedDims(in[2]);
    if (!sizes) return {Fact::Unranked(x.type())};
    Require(!x.has_rank() || sizes->size() == x.rank(),
            "output_shape is {}, but must have a size for each axis of the input", *sizes);
    return {Fact(x.type(), *sizes)};
  }
  if (!x.has_rank()) return {x.Like()};
  const TransposedWindow inverse{window_};
  return {WithImageAxes(x, inverse.OutputSizes(ImageAxes(x), ToDims(window_.kernel)))};
}

Kernel MaxUnpool::Prepare(const Inputs& in, const Facts& out) const {
  return [width = ByteWidth(in[0].type())](const Call& call) {
    const Tensor& y = call.output(0);
    std::memset(y.data(), 0, y.byte_size());
    const std::byte* value = call.in(0);
    for (const int64_t index : call.input(1).span<int64_t>()) {
      Require(index >= 0 && std::cmp_less(index, y.count()),
              "the index {} is outside the output of shape {}", index, y.shape());
      std::memcpy(y.data() + static_cast<size_t>(index) * width, value, width);
      value += width;
    }
  };
}

}  // namespace sanderling
