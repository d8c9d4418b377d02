#include "ops/integer/quantize.h"

#include <algorithm>

#include "ops/movement/transpose.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

using enum ElementType;

QuantizedLayout WithParameters(QuantizedLayout layout, const Call& call) {
  layout.scales = call.in<float>(1);
  layout.zeros = call.in(2);
  return layout;
}

void RequireFloat32(const Fact& fact, const char* role) {
  Require(fact.type() == kFloat32, "{} is {}, but must be float32", role, fact.type());
}

}  // namespace

LinearQuantization::LinearQuantization(std::string_view name, int64_t axis, int64_t block_size,
                                       bool dequantizes)
    : Op(name, {.dequantizes = dequantizes, .aligned = InputSet(0)}),
      axis_(axis),
      block_size_(block_size) {}

std::optional<Commuted> LinearQuantization::Commute(const Inputs& in,
                                                    const Shape& permutation) const {
  if (block_size_ != 0) return std::nullopt;
  return Commuted{in[1].count() == 1 ? nullptr : Along(AxisBefore(permutation, axis_))};
}

void LinearQuantization::CheckParameters(const Inputs& in, ElementType quantized) const {
  const Fact& x = in[0];
  const Fact& scale = in[1];
  Require(IsInteger(quantized) ? ByteWidth(quantized) <= 4
                               : IsFloat(quantized) && ByteWidth(quantized) == 1,
          "{} is not a quantised type", quantized);
  RequireFloat32(scale, "the scale");
  Require(block_size_ >= 0, "block_size is {}, but must not be negative", block_size_);
  if (in.has(2)) {
    Require(in[2].type() == quantized, "the zero point is {}, but must be {}", in[2].type(),
            quantized);
    Require(MayEqual(in[2].count(), scale.count()),
            "the zero point is {}, but must have the shape of the scale, {}", in[2], scale);
  }
  if (!x.has_rank() || MayEqual(scale.count(), 1)) return;
  const size_t axis = ResolveAxis(axis_, x.rank());
  Dims sizes{x.dims()[axis]};
  if (block_size_ > 0) {
    sizes = x.dims();
    sizes[axis] = CeilDivide(sizes[axis], std::min<int64_t>(block_size_, kMaxElements));
  }
  RequireSizes(scale, sizes, "the scale");
}

QuantizedLayout LinearQuantization::Layout(const Inputs& in, ElementType quantized) const {
  const Shape shape = in[0].shape();
  if (in[1].count() == 1) return {quantized, 1, 1, shape.Count()};
  const size_t axis = ResolveAxis(axis_, shape.size());
  return {quantized, shape.Count(0, axis), static_cast<size_t>(shape[axis]), shape.Count(axis + 1),
          static_cast<size_t>(std::min(block_size_, shape[axis]))};
}

DequantizeLinear::DequantizeLinear(int64_t axis, int64_t block_size)
    : LinearQuantization("DequantizeLinear", axis, block_size, /*dequantizes=*/true) {}

OpPtr DequantizeLinear::Along(int64_t axis) const {
  return MakeOp<DequantizeLinear>(axis, block_size());
}

Facts DequantizeLinear::Infer(const Inputs& in) const {
  CheckParameters(in, in[0].type());
  return {in[0].Like(kFloat32)};
}

Kernel DequantizeLinear::Prepare(const Inputs& in, const Facts& /*out*/) const {
  return [layout = Layout(in, in[0].type())](const Call& call) {
    Dequantize(WithParameters(layout, call), call.in(0), call.out<float>());
  };
}

QuantizeLinear::QuantizeLinear(const QuantizeOptions& options)
    : LinearQuantization("QuantizeLinear", options.axis, options.block_size, /*dequantizes=*/false),
      options_(options) {}

OpPtr QuantizeLinear::Along(int64_t axis) const {
  QuantizeOptions options = options_;
  options.axis = axis;
  return MakeOp<QuantizeLinear>(options);
}

Facts QuantizeLinear::Infer(const Inputs& in) const {
  RequireFloat32(in[0], "the input");
  const ElementType precision = options_.precision;
  Require(precision == kFloat32 || precision == kFloat16 || precision == kBfloat16,
          "the precision is {}, but must be float32, float16 or bfloat16", precision);
  CheckParameters(in, options_.to);
  return {in[0].Like(options_.to)};
}

Kernel QuantizeLinear::Prepare(const Inputs& in, const Facts& /*out*/) const {
  return [this, layout = Layout(in, options_.to)](const Call& call) {
    Quantize(WithParameters(layout, call), options_.precision, {.saturate = options_.saturate},
             call.in<float>(0), call.out());
  };
}

QuantizationRange::QuantizationRange() : Op("QuantizationRange") {}

Facts QuantizationRange::Infer(const Inputs& in) const {
  RequireFloat32(in[0], "the input");
  return {Fact(kFloat32, {}), Fact(kUint8, {})};
}

Kernel QuantizationRange::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [](const Call& call) {
    SpanWithBytes(call.in<float>(0), call.input(0).count(), call.out<float>(0),
                  call.out<uint8_t>(1));
  };
}

bool IsByte(ElementType type) { return type == kInt8 || type == kUint8; }

Wire Quantized(Builder& builder, Wire x, Wire scale, Wire zero, ElementType type) {
  return builder.Add<QuantizeLinear>({x, scale, zero},
                                     QuantizeOptions{zero != nullptr ? zero->fact.type() : type});
}

Wires DynamicallyQuantized(Builder& builder, Wire x) {
  const Wires range = builder.AddNode(MakeOp<QuantizationRange>(), {x});
  return {Quantized(builder, x, range[0], range[1]), range[0], range[1]};
}

}  // namespace sanderling
