#include "ops/reduction/normalization.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/movement/strided_copy.h"
#include "kernels/reduction/normalization.h"
#include "ops/elementwise/cast.h"
#include "ops/float_operands.h"
#include "ops/movement/transpose.h"

namespace sanderling {
namespace {

void RequireBroadcastsTo(const Fact& x, const Fact& operand, const char* role) {
  if (operand.is_none()) return;
  Require(operand.type() == x.type(), "the {} is {}, but the input is {}", role, operand.type(),
          x.type());
  if (!x.has_rank() || !operand.has_rank()) return;
  bool fits = operand.rank() <= x.rank();
  for (int64_t axis = -std::ssize(operand.dims()); fits && axis < 0; ++axis) {
    fits = MayEqual(operand.dim(axis), 1) || MayEqual(operand.dim(axis), x.dim(axis));
  }
  Require(fits, "the {} {} does not broadcast to the input", role, operand);
}

// A scale or a bias as the kernel wants it: whole rows, one for all rows of x or one for each.
class RowOperand {
 public:
  // For an operand that is not there.
  RowOperand() = default;
  RowOperand(const Fact& operand, Shape target, size_t axis) {
    Shape shape = Shape::Filled(target.size(), 1);
    std::ranges::copy_backward(operand.shape(), shape.end());
    if (shape.Count(0, axis) == 1) {
      std::fill_n(target.begin(), axis, 1);
    } else {
      row_stride_ = target.Count(axis);
    }
    if (shape == target) return;
    Shape strides = shape.Strides();
    for (size_t i = 0; i < shape.size(); ++i) strides[i] *= shape[i] == 1 ? 0 : 1;
    const size_t width = ByteWidth(operand.type());
    expand_ = StridedCopy(width, target, {strides}, {target.Strides()});
    scratch_bytes_ = CheckedBytes({target.Count(), width});
  }

  size_t row_stride() const { return row_stride_; }
  size_t scratch_bytes() const { return scratch_bytes_; }

  const std::byte* Rows(const std::byte* elements, std::byte* scratch) const {
    if (scratch_bytes_ == 0) return elements;
    expand_(elements, scratch);
    return scratch;
  }

 private:
  StridedCopy expand_;
  size_t row_stride_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace

LayerNorm::LayerNorm(const LayerNormOptions& options)
    : Op(options.centered ? "LayerNorm" : "RmsNorm"), options_(options) {}

Facts LayerNorm::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  RequireWideFloat(x);
  RequireBroadcastsTo(x, in[1], "scale");
  RequireBroadcastsTo(x, in[2], "bias");
  Fact statistic = x.Like();
  if (x.has_rank()) {
    Dims dims = x.dims();
    std::fill(dims.begin() + ResolveAxis(options_.axis, x.rank()), dims.end(), 1);
    statistic = Fact(x.type(), std::move(dims));
  }
  if (options_.statistics) return {x.Like(), statistic, statistic};
  return {x.Like()};
}

Kernel LayerNorm::Prepare(const Inputs& in, const Facts& out) const {
  const ElementType type = in[0].type();
  const Shape shape = in[0].shape();
  const size_t axis = ResolveAxis(options_.axis, shape.size());
  const Tensor one = Convert(Tensor::Scalar(1.0f), type);
  const RowOperand scale(in.has(1) ? in[1] : Fact(type, {}), shape, axis);
  const RowOperand bias = in.has(2) ? RowOperand(in[2], shape, axis) : RowOperand();
  const RowNorm norm{shape.Count(0, axis), shape.Count(axis),  options_.epsilon,
                     options_.centered,    scale.row_stride(), bias.row_stride()};
  return Kernel([=, statistics = options_.statistics](const Call& call) {
           const NormOperands operands{
               call.in(0), scale.Rows(call.has(1) ? call.in(1) : one.data(), call.scratch()),
               bias.Rows(call.in(2), call.scratch() + scale.scratch_bytes()), call.out()};
           NormalizeRows(type, norm, operands, statistics ? call.out(1) : nullptr,
                         statistics ? call.out(2) : nullptr);
         })
      .WithScratch(CheckedBytes({uint64_t{scale.scratch_bytes()} + bias.scratch_bytes()}))
      .InPlace();
}

Cost LayerNorm::Count(const Inputs& in, const Facts& out) const {
  return {in[0].count() * (options_.centered ? 4 : 3)};
}

GroupNorm::GroupNorm(const GroupNormOptions& options)
    : Op("GroupNorm", {.aligned = InputSet(0), .sums = true}), options_(options) {}

Facts GroupNorm::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  RequireWideFloat(x);
  Dim channels = Dim::Unknown();
  if (x.has_rank()) {
    Require(x.rank() >= 2, "the input needs a batch axis and a channel axis");
    channels = x.dim(options_.channels_last ? -1 : 1);
  }
  const int64_t groups = options_.groups;
  Require(groups == 0 || !channels.is_integer() || channels.value() % groups == 0,
          "{} channels do not divide into {} groups", channels, groups);
  const Dim length = options_.scale_per_group ? groups : channels;
  for (const size_t input : {1, 2}) {
    Require(in[input].type() == x.type() && MayEqual(in[input].count(), length),
            "the scale and the bias must each be {} elements of {}", length, x.type());
  }
  return {x.Like()};
}

Kernel GroupNorm::Prepare(const Inputs& in, const Facts& out) const {
  const ElementType type = in[0].type();
  const Shape shape = in[0].shape();
  const auto channels = static_cast<size_t>(options_.channels_last ? shape.back() : shape[1]);
  const size_t group_size = options_.groups == 0 ? 1 : channels / options_.groups;
  const ChannelNorm norm{.images = shape.Count(0, 1),
                         .pixels = shape.Count(1) / channels,
                         .channels = channels,
                         .group_size = group_size,
                         .channels_per_scale = options_.scale_per_group ? group_size : 1,
                         .epsilon = options_.epsilon,
                         .channels_last = options_.channels_last && channels > 1};
  return Kernel([=](const Call& call) {
           NormalizeChannels(type, norm, {call.in(0), call.in(1), call.in(2), call.out()},
                             call.scratch());
         })
      .WithScratch(CheckedBytes({norm.scratch_elements(), ByteWidth(type)}))
      .InPlace();
}

Cost GroupNorm::Count(const Inputs& in, const Facts& out) const { return {in[0].count() * 3}; }

std::optional<Commuted> GroupNorm::Commute(const Inputs& /*in*/, const Shape& permutation) const {
  if (options_.channels_last || !IsChannelsFirst(permutation)) return std::nullopt;
  GroupNormOptions options = options_;
  options.channels_last = true;
  return Commuted{MakeOp<GroupNorm>(options)};
}

}  // namespace sanderling
