#include "ops/indexing/scatter.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/limits.h"
#include "ops/indexing/index_shapes.h"
#include "ops/movement/copy_kernels.h"

namespace sanderling {

namespace {

// Fills output 0 with input 0, unless it has taken that input's memory.
void StartFromInput(const Call& call) {
  if (call.out() != call.in(0)) CopyBytes(call.in(0), call.out(), call.input(0).byte_size());
}

// PyTorch exports an assignment to a slice with the coordinates of every element. They are resolved
// once, and neighbours join into the longest runs that suit them all.
Kernel ScatterAtConstants(const Tensor& indices, const Shape& shape, size_t count,
                          size_t run_bytes) {
  std::vector<Position> positions(count);
  ResolveCoordinates(indices, shape, 0, positions.data());
  size_t joined = count;
  for (size_t i = 0; i < count; ++i) {
    if (i > 0 && positions[i] == positions[i - 1] + 1) continue;
    joined = std::gcd(std::gcd(joined, i), size_t{positions[i]});
  }
  std::vector<Position> starts;
  for (size_t i = 0; i < count; i += joined) starts.push_back(positions[i] / joined);
  return [starts, bytes = joined * run_bytes](const Call& call) {
    StartFromInput(call);
    ScatterRuns(call.in(2), bytes, starts, call.out());
  };
}

}  // namespace

Scatter::Scatter(std::optional<int64_t> axis, std::optional<BinaryKind> combine)
    : Op(axis ? "ScatterElements" : "ScatterND"), axis_(axis), combine_(combine) {}

Facts Scatter::Infer(const Inputs& in) const {
  using enum ElementType;
  const Fact& data = in[0];
  const ElementType type = data.type();
  Require(!combine_ || type == kFloat32 || type == kFloat64 || type == kInt32 || type == kInt64 ||
              type == kUint64,
          "elements of {} cannot be reduced", type);
  if (axis_) CheckElementIndices(data, in[1], *axis_);
  const Fact updates = axis_ ? in[1].Like(type) : SlicesAtCoordinates(data, in[1], 0);
  Require(in[2].type() == type && MayHaveOneShape(in[2], updates),
          "the updates are {}, but the indices call for {}", in[2], updates);
  return {data.Like()};
}

Kernel Scatter::Prepare(const Inputs& in, const Facts& out) const {
  const Shape indices = in[1].shape();
  const size_t count = axis_ ? indices.Count() : indices.Count(0, indices.size() - 1);
  const size_t run_length = axis_ ? 1 : in[0].shape().Count(indices.back());
  if (!axis_ && !combine_ && in[1].constant() != nullptr) {
    return ScatterAtConstants(*in[1].constant(), in[0].shape(), count,
                              run_length * ByteWidth(in[0].type()))
        .Updating();
  }
  const auto run = [this, count, run_length](const Call& call) {
    const Tensor& data = call.input(0);
    auto* positions = call.scratch<Position>();
    if (axis_) {
      ResolveElementIndices(call.input(1), data.shape(), ResolveAxis(*axis_, data.rank()),
                            positions);
    } else {
      ResolveCoordinates(call.input(1), data.shape(), 0, positions);
    }
    StartFromInput(call);
    if (combine_) {
      CombineRuns(*combine_, data.type(), call.in(2), run_length, {positions, count}, run_length,
                  call.out());
    } else {
      ScatterRuns(call.in(2), run_length * ByteWidth(data.type()), {positions, count}, call.out());
    }
  };
  return WithPositions(run, count).Updating();
}

TensorScatter::TensorScatter(int64_t axis, bool wraps_around)
    : Op("TensorScatter"), axis_(axis), wraps_around_(wraps_around) {}

Facts TensorScatter::Infer(const Inputs& in) const {
  const Fact& cache = in[0];
  const Fact& update = in[1];
  if (!in.all_ranked()) return {cache.Like()};
  const size_t axis = ResolveAxis(axis_, cache.rank());
  Require(axis > 0, "the axis must not be the batch axis");
  Dims dims = cache.dims();
  dims[axis] = Dim::Unknown();
  Require(update.type() == cache.type() && MayHaveOneShape(update, Fact(cache.type(), dims)),
          "the update must be like the cache, but for axis {}", axis);
  const Dim spare = cache.dims()[axis] - update.dims()[axis];
  Require(!spare.is_integer() || spare.value() >= 0, "the update is longer than the cache");
  Require(!in.has(2) || MayEqual(in[2].count(), dims[0]),
          "there must be one write index for each batch entry");
  return {cache.Like()};
}

Kernel TensorScatter::Prepare(const Inputs& in, const Facts& out) const {
  const size_t axis = ResolveAxis(axis_, in[0].rank());
  const RunLayout cache = RunsAlong(in[0], axis);
  const size_t length = RunsAlong(in[1], axis).entries;
  const size_t blocks_per_batch = in[0].shape().Count(1, axis);
  const auto run = [this, cache, length, blocks_per_batch](const Call& call) {
    StartFromInput(call);
    const auto capacity = static_cast<int64_t>(cache.entries);
    for (size_t block = 0; block < cache.blocks; ++block) {
      const int64_t index = call.has(2) ? call.input(2).IntAt(block / blocks_per_batch) : 0;
      Require(index >= 0 && (wraps_around_ || index <= capacity - static_cast<int64_t>(length)),
              "{} entries from index {} do not fit a cache of {}", length, index, capacity);
      const auto start = static_cast<size_t>(index % capacity);
      const size_t head_bytes = std::min(length, cache.entries - start) * cache.run_bytes;
      const std::byte* from = call.in(1) + block * length * cache.run_bytes;
      std::byte* to = call.out() + block * cache.entries * cache.run_bytes;
      CopyBytes(from, to + start * cache.run_bytes, head_bytes);
      CopyBytes(from + head_bytes, to, length * cache.run_bytes - head_bytes);
    }
  };
  return Kernel(run).Updating();
}

Triangle::Triangle(bool keeps_upper) : Op("Trilu"), keeps_upper_(keeps_upper) {}

Facts Triangle::Infer(const Inputs& in) const {
  Require(!in[0].has_rank() || in[0].rank() >= 2, "the input must have at least two axes");
  Require(!in.has(1) || MayEqual(in[1].count(), 1), "the diagonal must be one number");
  return {in[0].Like()};
}

Kernel Triangle::Prepare(const Inputs& in, const Facts& out) const {
  const RunLayout rows = RunsAlong(in[0], in[0].rank() - 2);
  const auto run = [this, rows](const Call& call) {
    StartFromInput(call);
    const int64_t columns = call.input(0).shape().back();
    const size_t width = ByteWidth(call.input(0).type());
    const int64_t diagonal =
        call.has(1) ? std::clamp(call.input(1).IntAt(0), -kMaxElements, kMaxElements) : 0;
    for (size_t row = 0; row < rows.blocks * rows.entries; ++row) {
      const int64_t column = diagonal + static_cast<int64_t>(row % rows.entries);
      const size_t edge = std::clamp<int64_t>(column + (keeps_upper_ ? 0 : 1), 0, columns) * width;
      std::byte* start = call.out() + row * rows.run_bytes;
      if (keeps_upper_) {
        std::memset(start, 0, edge);
      } else {
        std::memset(start + edge, 0, rows.run_bytes - edge);
      }
    }
  };
  return Kernel(run).InPlace();
}

ReverseSequence::ReverseSequence(bool is_time_major)
    : Op("ReverseSequence"), is_time_major_(is_time_major) {}

Facts ReverseSequence::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  if (!data.has_rank()) return {data.Like()};
  Require(data.rank() >= 2, "the input must have at least two axes");
  Require(MayEqual(in[1].count(), data.dim(is_time_major_ ? 1 : 0)),
          "there must be one length for each batch entry");
  return {data.Like()};
}

Kernel ReverseSequence::Prepare(const Inputs& in, const Facts& out) const {
  const RunLayout layout = RunsAlong(in[0], 1);
  const size_t count = layout.blocks * layout.entries;
  const auto run = [this, layout, count](const Call& call) {
    const size_t steps = is_time_major_ ? layout.blocks : layout.entries;
    const size_t step_stride = is_time_major_ ? layout.entries : 1;
    const size_t batch_stride = is_time_major_ ? 1 : layout.entries;
    auto* positions = call.scratch<Position>();
    for (size_t batch = 0; batch < count / steps; ++batch) {
      const int64_t length = call.input(1).IntAt(batch);
      Require(length >= 0 && length <= static_cast<int64_t>(steps),
              "the length {} is out of range for {} steps", length, steps);
      for (size_t step = 0; step < steps; ++step) {
        const size_t source = step < length ? length - 1 - step : step;
        positions[batch * batch_stride + step * step_stride] =
            batch * batch_stride + source * step_stride;
      }
    }
    GatherRuns(call.in(0), {.run_bytes = layout.run_bytes}, {positions, count}, call.out());
  };
  return WithPositions(run, count);
}

}  // namespace sanderling
