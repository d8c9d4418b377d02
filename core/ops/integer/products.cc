#include "ops/integer/products.h"

#include <utility>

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

Wire OnKernels(Builder& builder, const OpPtr& real, const IntegerOperands& operands) {
  const auto& [x, weights, x_zero, weight_zero, bias, scale, shift, y_zero] = operands;
  return builder.Add<IntegerProduct>({x, weights, x_zero, weight_zero, bias, scale, shift, y_zero},
                                     real);
}

}  // namespace

IntegerProduct::IntegerProduct(OpPtr real)
    : FusingOp(real->name() == "Conv" ? "ConvInteger" : "MatMulInteger", kInputCount,
               {.weights = InputSet(kWeights, kWeightZero), .rowwise = real->name() != "Conv"}),
      real_(std::move(real)) {}

const Conv* IntegerProduct::conv() const { return dynamic_cast<const Conv*>(real_.get()); }

Facts IntegerProduct::Infer(const Inputs& in) const {
  const Fact reals[] = {in[kX].Like(kFloat32), in[kWeights].Like(kFloat32)};
  const Fact* facts[] = {&reals[0], &reals[1]};
  const Fact result = real_->Infer(Inputs(facts))[0];
  const Dim channels = in[kWeights].dim(conv() != nullptr ? 0 : 1);
  for (const Input input : {kWeightZero, kBias, kScale, kShift}) {
    RequirePerChannel(in[input], channels);
  }
  return {result.Like(in.has(kYZero) ? in[kYZero].type() : in.has(kScale) ? kFloat32 : kInt32)};
}

IntegerShape IntegerProduct::FilterFor(const Inputs& in) const {
  const Shape weights = in[kWeights].shape();
  if (conv() == nullptr) {
    return {{.group_inputs = static_cast<size_t>(weights[0]),
             .group_outputs = static_cast<size_t>(weights[1])},
            HostDotForm(false)};
  }
  return {conv()->FilterFor(in), HostDotForm(false)};
}

Packing IntegerProduct::PackingFor(const IntegerShape& filter) {
  return {Format("bytes groups={} form={}", filter.groups, static_cast<int>(filter.form)),
          PackedIntegerBytes(filter), [filter](const Call& call, std::byte* packed) {
            PackIntegerWeights(filter,
                               {call.in<uint8_t>(kWeights), call.input(kWeights).type() == kInt8,
                                ChannelValues<uint8_t>(call, kWeightZero)},
                               reinterpret_cast<uint8_t*>(packed));
          }};
}

Kernel IntegerProduct::OnPacked(IntegerShape filter, const Inputs& in, const Fact& result) const {
  if (conv() != nullptr) filter.window = conv()->ShapeFor(in).window;
  filter.batch = result.shape().Count() / filter.output_channels() / filter.output_pixels();
  return Kernel([this, filter](const Call& call) {
           MultiplyIntegers(filter, {.input = call.in<uint8_t>(kX),
                                     .input_is_signed = call.input(kX).type() == kInt8,
                                     .input_zero = ChannelValues<uint8_t>(call, kXZero).At(0),
                                     .packed = call.in<uint8_t>(kWeights),
                                     .bias = ChannelValues<int32_t>(call, kBias),
                                     .scales = ChannelValues<float>(call, kScale),
                                     .shifts = ChannelValues<float>(call, kShift),
                                     .epilogue = BindEpilogue(call),
                                     .output_type = call.output(0).type(),
                                     .output_zero = ChannelValues<uint8_t>(call, kYZero).At(0),
                                     .output = call.out(),
                                     .scratch = call.scratch()});
         })
      .WithScratch(IntegerScratchBytes(filter))
      .Pausable();
}

Kernel IntegerProduct::Prepare(const Inputs& in, const Facts& out) const {
  const IntegerShape filter = FilterFor(in);
  return PackingFirst(PackingFor(filter), OnPacked(filter, in, out[0]));
}

Cost IntegerProduct::Count(const Inputs& in, const Facts& out) const {
  return real_->Count(in, out);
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
