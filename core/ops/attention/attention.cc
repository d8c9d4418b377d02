#include "ops/attention/attention.h"

#include <utility>

#include "base/limits.h"
#include "ops/operands.h"
#include "tensor/cache.h"

namespace sanderling {
namespace {

enum Axis : uint8_t { kBatch, kHeads, kPositions, kFeatures };

using Sizes = std::array<Dim, 4>;

// In the order of Axis. Missing axes at the front have size 1.
Sizes SizesOf(const Fact& fact, const AxisOrder& order) {
  Sizes sizes{1, 1, 1, 1};
  for (size_t i = 0; i < sizes.size() && !fact.is_none(); ++i) {
    if (!fact.has_rank()) {
      sizes[i] = Dim::Unknown();
    } else if (order[i] + fact.rank() >= sizes.size()) {
      sizes[i] = fact.dims()[order[i] + fact.rank() - sizes.size()];
    }
  }
  return sizes;
}

Dim CommonHeads(Dim a, Dim b) {
  if (a == b || a == 0 || b == 0 || a == 1 || b == 1) return Broadcast(a, b);
  // No formula serves two symbols: 0 heads with 1 give 0, but 2 with 4 give 4.
  if (!a.is_integer() && !b.is_integer()) return Dim::Unknown();
  Require(!a.is_integer() || !b.is_integer() || a.value() % b.value() == 0 ||
              b.value() % a.value() == 0,
          "{} heads cannot be shared evenly with {}", a, b);
  return Max(a, b);
}

HeadLayout LayoutOf(const Shape& shape, const Shape& stored, const AxisOrder& order, size_t heads) {
  const Shape strides = stored.Strides();
  const size_t missing = order.size() - shape.size();
  const auto size = [&](Axis axis) {
    return order[axis] < missing ? 1 : shape[order[axis] - missing];
  };
  const auto stride = [&](Axis axis) -> size_t {
    return size(axis) == 1 ? 0 : strides[order[axis] - missing];
  };
  return {stride(kBatch), stride(kHeads), stride(kPositions), stride(kFeatures),
          static_cast<size_t>(heads / size(kHeads))};
}

HeadLayout LayoutOf(const Fact& fact, const AxisOrder& order, size_t heads) {
  return LayoutOf(fact.shape(), fact.shape(), order, heads);
}

}  // namespace

Facts Attention::Infer(const Inputs& in) const {
  for (const Operand operand : {kQuery, kKey, kValue, kMask}) {
    const Fact& fact = in[operand];
    if (operand == kMask && fact.is_none()) continue;
    const bool is_cache = operand == kKey || operand == kValue;
    Require(fact.type() == (is_cache ? in[kKey].type() : ElementType::kFloat32) &&
                (!fact.has_rank() || (operand == kMask ? fact.rank() <= 4 : fact.rank() == 4)),
            "attention takes float32 tensors of rank 4, not {}", fact);
  }
  Sizes sizes = SizesOf(in[kQuery], options_.inputs[kQuery]);
  const Sizes key = SizesOf(in[kKey], options_.inputs[kKey]);
  const Sizes value = SizesOf(in[kValue], options_.inputs[kValue]);
  const Sizes mask = SizesOf(in[kMask], kHeadsFirst);
  Require(MayEqual(sizes[kFeatures], key[kFeatures]), "a query has {} features but a key has {}",
          sizes[kFeatures], key[kFeatures]);
  const Dim keys = Broadcast(key[kPositions], mask.back());
  Require(MayEqual(keys, value[kPositions]), "there are {} keys but {} values", keys,
          value[kPositions]);
  for (const Axis axis : {kBatch, kHeads, kPositions}) {
    sizes[axis] = Broadcast(sizes[axis], mask[axis]);
  }
  for (const Sizes& other : {key, value}) {
    sizes[kBatch] = Broadcast(sizes[kBatch], other[kBatch]);
    sizes[kHeads] = CommonHeads(sizes[kHeads], other[kHeads]);
  }
  RequireSizes(in[kSinks], {sizes[kHeads]}, "the sinks");
  RequireSizes(in[kSpans], {sizes[kBatch], 2}, "the lengths");
  sizes[kFeatures] = value[kFeatures];

  Dims dims(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) dims[options_.output[i]] = sizes[i];
  return {Fact(ElementType::kFloat32, std::move(dims))};
}

Kernel Attention::Prepare(const Inputs& in, const Facts& out) const {
  const Sizes sizes = SizesOf(out[0], options_.output);
  const auto size = [](Dim dim) { return static_cast<size_t>(dim.value()); };
  const size_t heads = size(sizes[kHeads]);
  AttentionShape shape{
      .batch = size(sizes[kBatch]),
      .heads = heads,
      .queries = size(sizes[kPositions]),
      .keys = size(SizesOf(in[kValue], options_.inputs[kValue])[kPositions]),
      .features = size(in[kQuery].dim(-1)),
      .value_features = size(sizes[kFeatures]),
      .query = LayoutOf(in[kQuery], options_.inputs[kQuery], heads),
      .key = LayoutOf(in[kKey], options_.inputs[kKey], heads),
      .value = LayoutOf(in[kValue], options_.inputs[kValue], heads),
      .mask = LayoutOf(in[kMask], kHeadsFirst, heads),
      .output = LayoutOf(out[0], options_.output, heads),
      .scale = options_.scale,
      .causality = options_.causality,
      .nan_as_zero = options_.nan_as_zero,
      .softcap = options_.softcap,
      .cache_type = in[kKey].type(),
      .window = std::min(options_.window, kMaxElements),
  };
  const auto run = [this, planned = shape](const Call& call) {
    AttentionShape shape = planned;
    for (const Operand operand : {kKey, kValue}) {
      const Tensor& input = call.input(operand);
      if (input.is_contiguous()) continue;
      (operand == kKey ? shape.key : shape.value) = LayoutOf(
          input.shape(), Cache(input).StoredShape(), options_.inputs[operand], shape.heads);
    }
    if (shape.features <= 1) shape.key.column_stride = 1;
    Attend(shape, {call.in<float>(kQuery), call.in(kKey), call.in(kValue), call.in<float>(kMask),
                   call.in<float>(kSinks), call.in<int64_t>(kSpans), call.out<float>(),
                   call.scratch<float>()});
  };
  return Kernel(run).WithScratch(AttentionScratchBytes(shape)).Pausable();
}

Cost Attention::Count(const Inputs& in, const Facts& out) const {
  const Sizes sizes = SizesOf(out[0], options_.output);
  const Sizes key = SizesOf(in[kKey], options_.inputs[kKey]);
  const Dim rows = sizes[kBatch] * sizes[kHeads] * sizes[kPositions];
  return {rows * key[kPositions] * (key[kFeatures] + sizes[kFeatures]), rows};
}

}  // namespace sanderling
