// Quantising, and the operators that stay in 8 bits. Products are with those of floats.
#include <numeric>

#include "gpu/kernels/elementwise.h"
#include "gpu/kernels/layout.h"
#include "gpu/rows.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/byte_maps.h"
#include "ops/integer/nibbles.h"
#include "ops/integer/quantize.h"
#include "ops/movement/concat.h"
#include "ops/movement/views.h"
#include "ops/reduction/reduce.h"

namespace sanderling::gpu {
namespace {

using enum ElementType;

// The scale or the zero point of each element.
std::string ReadParameter(Term& term, size_t operand, int width) {
  Term& parameter = term[operand];
  if (parameter.count().value == 1) return Layout().Read(parameter, width);
  const auto& op = term.op<LinearQuantization>();
  const Extents& sizes = term.sizes();
  const size_t axis = ResolveAxis(op.axis(), sizes.size());
  const Extent inner = Product(sizes, axis + 1);
  if (op.block_size() == 0) {
    return Layout({Product(sizes, 0, axis), sizes[axis], inner}, {0, 1, 0}).Read(parameter, width);
  }
  const int64_t block = std::min(op.block_size(), kMaxElements);
  const std::string scalar = parameter.Function(1, R"(
  let row = i / $inner;
  return $x((row / $size * $blocks + row % $size / $block) * $inner + i % $inner);
)",
                                                {{"inner", Literal{inner}},
                                                 {"size", Literal{sizes[axis]}},
                                                 {"blocks", CeilDivide(sizes[axis], block)},
                                                 {"block", block},
                                                 {"x", parameter.At(1)}});
  return width == 1 ? scalar : term.shader().Fourfold(parameter.type(), scalar);
}

// In `body`, `a` is the element, `b` its scale and `c` its zero point.
std::string WithParameters(Term& term, int width, const std::string& body) {
  std::vector<std::string> readers{term[0].At(width), ReadParameter(term, 1, width)};
  if (!term.has(2)) return EachElement(term, width, readers, "let c = 0; " + body);
  readers.push_back(ReadParameter(term, 2, width));
  return EachElement(term, width, readers, body);
}

std::string ReadQuantize(Term& term, int width) {
  const int64_t span = int64_t{1} << BitWidth(term.type());
  const int64_t lowest = IsSignedInteger(term.type()) ? -span / 2 : 0;
  return WithParameters(term, width,
                        Format("let x = round(a / b) + f32(c); "
                               "return i32(select(clamp(x, {}, {}), {}, is_nan(x)));",
                               lowest, lowest + span - 1, lowest));
}

Wires ExpandQuantizedBinary(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  const ByteArithmetic& arithmetic = node.As<QuantizedBinary>()->arithmetic();
  const auto operands = [&](Wire x, const ByteCoding& coding) -> Wires {
    const Tensor zero = Convert(Tensor::Scalar(coding.zero), coding.is_signed ? kInt8 : kUint8);
    return {x, builder.Constant(Tensor::Scalar(coding.scale)), builder.Constant(zero)};
  };
  const Wire a = builder.Add<DequantizeLinear>(operands(node.input(0), arithmetic.left));
  const Wire b = builder.Add<DequantizeLinear>(operands(node.input(1), arithmetic.right));
  const Wire y = Apply(builder, {UnaryKind::kClamp, arithmetic.min, arithmetic.max},
                       Apply(builder, arithmetic.kind, a, b));
  const Wires result = operands(y, arithmetic.result);
  return {Quantized(builder, y, result[1], result[2])};
}

// One reduction finds both ends, as the maxima of x and of -x.
Wires ExpandQuantizationRange(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  using enum BinaryKind;
  const Wire x = Unsqueezed(builder, node.input(0), {0});
  Ints axes(x->fact.rank() - 1);
  std::iota(axes.begin(), axes.end(), 1);
  const Wire both = Concatenated(builder, {x, Apply(builder, {UnaryKind::kNeg}, x)});
  const Wire maxima = ReduceAlong(builder, ReduceKind::kMax, both, axes, /*keep_dims=*/false);
  const Wires ends = SplitEvenly(builder, Apply(builder, {UnaryKind::kRelu}, maxima), 0, 2);
  const Wire below = Reshaped(builder, ends[1], Ints{});
  const Wire span = Apply(builder, kAdd, Reshaped(builder, ends[0], Ints{}), below);
  const Wire scale = builder.Add<Where>(
      {Apply(builder, kEqual, span, ScalarLike(builder, x, 0)), ScalarLike(builder, x, 1),
       Apply(builder, kDiv, span, ScalarLike(builder, x, UINT8_MAX))});
  return {scale, Quantized(builder, below, scale, nullptr)};
}

std::string ReadNibbles(Term& term, int width) {
  if (width > 1) return "";
  return term.Function(1, "return i32(extractBits($Bits($x(i / 2)), i % 2 * 4, 4));",
                       {{"Bits", Signedness(term.type())}, {"x", term[0].At(1)}});
}

constexpr Row kRows[] = {
    {.op = &typeid(DequantizeLinear),
     .pointwise = InputSet(0),
     .read =
         [](Term& term, int width) {
           return WithParameters(term, width, "return (f32(a) - f32(c)) * b;");
         }},
    {.op = &typeid(QuantizeLinear),
     .pointwise = InputSet(0),
     .refuse =
         [](const Node& node) {
           const QuantizeOptions& options = node.As<QuantizeLinear>()->options();
           return options.precision == kFloat32 ? nullptr : "it divides in 16 bits";
         },
     .price = [](const Node&) { return Price{.cost = 8}; },
     .read = ReadQuantize},
    {.op = &typeid(ByteTable),
     .pointwise = InputSet(0),
     .price = [](const Node&) { return Price{.cost = 8}; },
     .read =
         [](Term& term, int width) {
           return EachElement(term, width, {term[0].At(width)},
                              Format("return {}(u32(a) % 256);", term[1].At(1)));
         }},
    {.op = &typeid(QuantizedBinary), .expand = ExpandQuantizedBinary},
    {.op = &typeid(QuantizationRange), .expand = ExpandQuantizationRange},
    {.op = &typeid(UnpackNibbles), .read = ReadNibbles},
};

}  // namespace

Rows IntegerRows() { return kRows; }

}  // namespace sanderling::gpu
