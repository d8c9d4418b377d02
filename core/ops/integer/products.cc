#include "ops/integer/products.h"

#include <utility>

#include "ops/convolution/conv.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/quantize.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/products/matmul.h"

namespace sanderling {
namespace {

using enum ElementType;

void RequireType(Wire operand, ElementType type, const char* role) {
  if (operand == nullptr) return;
  Require(operand->fact.type() == type, "{} is {}, but must be {}", role, operand->fact.type(),
          type);
}

// Checks the types, and makes a scalar of each parameter that has one element.
void Normalize(Builder& builder, IntegerOperands& operands) {
  auto& [x, weights, x_zero, weight_zero, bias, scale, shift, y_zero] = operands;
  for (const Wire operand : {x, weights, y_zero}) {
    if (operand == nullptr) continue;
    Require(IsByte(operand->fact.type()), "an operand is {}, but must be int8 or uint8",
            operand->fact.type());
  }
  RequireType(x_zero, x->fact.type(), "the zero point of the input");
  RequireType(weight_zero, weights->fact.type(), "the zero point of the weights");
  RequireType(bias, kInt32, "the bias");
  RequireType(scale, kFloat32, "the scale");
  RequireType(shift, kFloat32, "the bias");
  for (Wire* parameter : {&x_zero, &weight_zero, &bias, &scale, &shift, &y_zero}) {
    if (*parameter != nullptr && (*parameter)->fact.count() == 1 && (*parameter)->fact.rank() > 0) {
      *parameter = Reshaped(builder, *parameter, Ints{});
    }
  }
}

Wire Centered(Builder& builder, Wire x, Wire zero, ElementType type) {
  x = CastTo(builder, x, type);
  return zero == nullptr ? x : Apply(builder, BinaryKind::kSub, x, CastTo(builder, zero, type));
}

// What follows the sums, as nodes of their own.
Wire Finished(Builder& builder, Wire sums, const IntegerOperands& operands) {
  const auto apply = [&](BinaryKind kind, Wire y, Wire operand) {
    return operand == nullptr ? y : Apply(builder, kind, y, operand);
  };
  Wire y = apply(BinaryKind::kAdd, CastTo(builder, sums, kInt32), operands.bias);
  if (operands.scale == nullptr) return y;
  y = apply(BinaryKind::kMul, CastTo(builder, y, kFloat32), operands.scale);
  y = apply(BinaryKind::kAdd, y, operands.shift);
  if (operands.y_zero == nullptr) return y;
  y = apply(BinaryKind::kAdd, Apply(builder, {UnaryKind::kRound}, y),
            CastTo(builder, operands.y_zero, kFloat32));
  return Quantized(builder, y, ScalarLike(builder, y, 1), nullptr, operands.y_zero->fact.type());
}

const Conv* AsConv(const OpPtr& op) { return dynamic_cast<const Conv*>(op.get()); }

// What `real` makes of `x` and of weights with these sizes, all as floats.
Fact RealResult(const Op& real, const Fact& x, const Shape& weights) {
  const Fact operands[] = {x.Like(kFloat32), Fact(kFloat32, ToDims(weights))};
  const Fact* facts[] = {&operands[0], &operands[1]};
  return real.Infer(Inputs(facts))[0];
}

// Without the sizes of the input and the output.
IntegerShape FilterShape(const OpPtr& real, const Shape& weights) {
  const Conv* conv = AsConv(real);
  IntegerShape shape;
  shape.form = HostDotForm(false);
  shape.groups = conv != nullptr ? conv->groups() : 1;
  shape.group_inputs = weights[conv != nullptr ? 1 : 0];
  shape.group_outputs = weights[conv != nullptr ? 0 : 1] / shape.groups;
  shape.window.rank = weights.size() - 2;
  for (size_t axis = 0; axis < shape.window.rank; ++axis) {
    shape.window.axes[axis] = {.kernel = static_cast<int>(weights[axis + 2]),
                               .stride = static_cast<int>(conv->window().stride(axis)),
                               .dilation = static_cast<int>(conv->window().dilation(axis))};
  }
  return shape;
}

template <class T>
PerChannel<T> ChannelValues(const Call& call, size_t input) {
  return {call.in<T>(input), call.has(input) && call.input(input).count() > 1};
}

void RequirePerChannel(const Fact& parameter, Dim channels) {
  Require(parameter.is_none() || MayEqual(parameter.count(), 1) ||
              MayEqual(parameter.count(), channels),
          "a parameter is {}, but must have one element or {}", parameter, channels);
}

bool FitsKernels(const IntegerOperands& operands) {
  const auto has_rank_up_to = [](size_t rank, Wire parameter) {
    return parameter == nullptr || (parameter->fact.has_rank() && parameter->fact.rank() <= rank);
  };
  const auto& [x, weights, x_zero, weight_zero, bias, scale, shift, y_zero] = operands;
  return weights->fact.is_concrete() && weights->fact.count() != 0 && has_rank_up_to(0, x_zero) &&
         has_rank_up_to(0, y_zero) && has_rank_up_to(1, weight_zero) && has_rank_up_to(1, bias) &&
         has_rank_up_to(1, scale) && has_rank_up_to(1, shift);
}

// In the form that suits the weights, if they are known. The zero points have been checked.
IntegerShape Fitted(IntegerShape shape, Wire weights, Wire zero) {
  const bool is_transposed = shape.window.rank == 0 && weights->MadeBy<Transpose>() != nullptr;
  const Tensor* values = (is_transposed ? weights->producer->input(0) : weights)->fact.constant();
  const Tensor* zeros = zero != nullptr ? zero->fact.constant() : nullptr;
  if (values == nullptr || (zero != nullptr && zeros == nullptr)) return shape;
  IntegerWeights bytes{values->data<uint8_t>(), values->type() == kInt8};
  if (zeros != nullptr) bytes.zeros = {zeros->data<uint8_t>(), zeros->count() > 1};
  if (!is_transposed) return FitToWeights(shape, bytes);
  // The order of a matrix does not matter to its range, but it does to its spare steps.
  shape.form = HostDotForm(AreNarrow(shape, bytes));
  return shape;
}

Wire OnKernels(Builder& builder, const OpPtr& real, const IntegerOperands& operands) {
  const auto& [x, weights, x_zero, weight_zero, bias, scale, shift, y_zero] = operands;
  const Shape sizes = weights->fact.shape();
  // This checks the attributes, on which packing relies.
  RealResult(*real, x->fact, sizes);
  IntegerShape shape = FilterShape(real, sizes);
  if (weight_zero != nullptr) {
    RequirePerChannel(weight_zero->fact, static_cast<int64_t>(shape.output_channels()));
  }
  if (shape.form != HostDotForm(true)) shape = Fitted(shape, weights, weight_zero);
  const Wire packed = builder.Add<PackBytes>({weights, weight_zero}, shape);
  return builder.Add<IntegerProduct>({x, packed, x_zero, bias, scale, shift, y_zero}, real, sizes,
                                     shape);
}

}  // namespace

IntegerProduct::IntegerProduct(OpPtr real, const Shape& weights, const IntegerShape& filter)
    : FusingOp(AsConv(real) != nullptr ? "ConvInteger" : "MatMulInteger", kInputCount),
      real_(std::move(real)),
      weights_(weights),
      filter_(filter) {}

Facts IntegerProduct::Infer(const Inputs& in) const {
  const Dim channels = weights_[AsConv(real_) != nullptr ? 0 : 1];
  for (const Input input : {kBias, kScale, kShift}) RequirePerChannel(in[input], channels);
  const ElementType type = in.has(kYZero) ? in[kYZero].type() : in.has(kScale) ? kFloat32 : kInt32;
  return {RealResult(*real_, in[kX], weights_).Like(type)};
}

Kernel IntegerProduct::Prepare(const Inputs& in, const Facts& out) const {
  IntegerShape shape = filter_;
  if (const Conv* conv = AsConv(real_)) {
    const Dims sizes = ToDims(weights_);
    shape.window = conv->window().Resolve(SpatialSizes(in[kX].dims()), std::span(sizes).subspan(2));
  }
  shape.batch = out[0].shape().Count() / shape.output_channels() / shape.output_pixels();
  return Kernel([this, shape](const Call& call) {
           MultiplyIntegers(shape, {.input = call.in<uint8_t>(kX),
                                    .input_is_signed = call.input(kX).type() == kInt8,
                                    .input_zero = ChannelValues<uint8_t>(call, kXZero).At(0),
                                    .packed = call.in<uint8_t>(kPacked),
                                    .bias = ChannelValues<int32_t>(call, kBias),
                                    .scales = ChannelValues<float>(call, kScale),
                                    .shifts = ChannelValues<float>(call, kShift),
                                    .epilogue = BindEpilogue(call),
                                    .output_type = call.output(0).type(),
                                    .output_zero = ChannelValues<uint8_t>(call, kYZero).At(0),
                                    .output = call.out(),
                                    .scratch = call.scratch()});
         })
      .WithScratch(IntegerScratchBytes(shape))
      .Pausable();
}

Cost IntegerProduct::Count(const Inputs& /*in*/, const Facts& out) const {
  const Dim depth =
      AsConv(real_) != nullptr ? static_cast<int64_t>(weights_.Count(1)) : weights_[0];
  return {.multiply_adds = out[0].count() * depth};
}

PackBytes::PackBytes(const IntegerShape& shape) : Op("PackBytes"), shape_(shape) {}

Facts PackBytes::Infer(const Inputs& in) const {
  RequirePerChannel(in[1], static_cast<int64_t>(shape_.output_channels()));
  // As int32, so that the parts which are that are aligned.
  return {Fact(kInt32, {static_cast<int64_t>(PackedIntegerBytes(shape_) / sizeof(int32_t))})};
}

Kernel PackBytes::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    PackIntegerWeights(
        shape_,
        {call.in<uint8_t>(0), call.input(0).type() == kInt8, ChannelValues<uint8_t>(call, 1)},
        call.out<uint8_t>());
  };
}

std::optional<std::string> PackBytes::Attributes() const {
  return Format("groups={} form={}", shape_.groups, static_cast<int>(shape_.form));
}

Wire IntegerMatrixProduct(Builder& builder, IntegerOperands operands) {
  Normalize(builder, operands);
  if (FitsKernels(operands) && operands.weights->fact.rank() == 2) {
    return OnKernels(builder, MakeOp<MatMul>(), operands);
  }
  // float32 is the fastest type, and holds sums of 2^24 / 255^2 products exactly.
  const Dims& sizes = operands.x->fact.dims();
  const bool is_short = !sizes.empty() && sizes.back().is_integer() && sizes.back().value() <= 258;
  const ElementType type = is_short ? kFloat32 : kInt32;
  const Wire a = Centered(builder, operands.x, operands.x_zero, type);
  const Wire b = Centered(builder, operands.weights, operands.weight_zero, type);
  return Finished(builder, builder.Add<MatMul>({a, b}), operands);
}

Wire IntegerConvolution(Builder& builder, IntegerOperands operands, const Window& window,
                        int64_t groups) {
  Normalize(builder, operands);
  const OpPtr conv = MakeOp<Conv>(window, groups);
  if (FitsKernels(operands)) return OnKernels(builder, conv, operands);
  // Reversing the axes of the weights puts their channels last, whatever their rank.
  const auto reversed = [&](Wire x) { return builder.Add<Transpose>({x}, Shape{}); };
  const Wire x = Centered(builder, operands.x, operands.x_zero, kFloat64);
  const Wire weights =
      reversed(Centered(builder, reversed(operands.weights), operands.weight_zero, kFloat64));
  return Finished(builder, builder.Add(conv, {x, weights}), operands);
}

}  // namespace sanderling
