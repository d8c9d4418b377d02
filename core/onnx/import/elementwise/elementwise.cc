#include "ops/elementwise/elementwise.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <string_view>

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/indexing/index_shapes.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/views.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {
namespace {

using enum UnaryKind;
using enum BinaryKind;

Wires ImportUnary(const SourceNode& node, UnaryKind kind, float alpha, float beta = 0) {
  return node.Become<Unary>(UnaryFunction{kind, alpha, beta});
}

Wires ImportUnary(const SourceNode& node, UnaryKind kind) {
  return ImportUnary(node, kind, node.Float("alpha", 0), node.Float("beta", 0));
}

UnaryKind GeluKind(const SourceNode& node) {
  return node.Choice("approximate", {"none", "tanh"}) == 0 ? kGelu : kGeluTanh;
}

Wires ImportGated(const SourceNode& node, UnaryFunction gate) {
  Builder& builder = node.builder();
  Require(MayHaveOneShape(node.input(0)->fact, node.input(1)->fact),
          "the gate and the value must have one shape");
  return {Apply(builder, kMul, Apply(builder, gate, node.input(0)), node.input(1))};
}

// `b` with axes of size 1 appended, so that its first axis meets axis `axis` of `a`.
Wire AlignedAt(const SourceNode& node, int64_t axis) {
  Builder& builder = node.builder();
  const Fact& a = node.input(0)->fact;
  const Wire b = node.input(1);
  if (b->fact.count() == 1) return b;
  if (!a.has_rank() || !b->fact.has_rank()) {
    const Wire sizes = SizesOf(builder, b);
    const Wire room = SizeOfAxis(builder, SizesOf(builder, node.input(0), axis), 0);
    const Wire missing = Apply(builder, kSub, room, SizeOfAxis(builder, sizes, 0));
    const Wire ones = builder.Add<ConstantOfShape>({missing}, Tensor::Scalar<int64_t>(1));
    return Reshaped(builder, b, Concatenated(builder, {sizes, ones}));
  }
  const size_t end = ResolveAxis(axis, a.rank()) + b->fact.rank();
  Require(end <= a.rank(), "the second operand has too many axes to start at axis {}", axis);
  Ints axes(a.rank() - end);
  std::iota(axes.begin(), axes.end(), b->fact.rank());
  return axes.empty() ? b : Unsqueezed(builder, b, axes);
}

// Before opset 7 an attribute says where it meets the first.
Wire SecondOperand(const SourceNode& node) {
  return node.Flag("broadcast") && node.Has("axis") ? AlignedAt(node, node.Int("axis"))
                                                    : node.input(1);
}

Wires ImportBinary(const SourceNode& node, BinaryKind kind) {
  return {Apply(node.builder(), kind, node.input(0), SecondOperand(node))};
}

Wires ImportVariadic(const SourceNode& node, BinaryKind kind) {
  Wire result = nullptr;
  for (const Wire operand : node.inputs()) {
    Require(operand != nullptr, "no input may be omitted");
    result = result == nullptr ? operand : Apply(node.builder(), kind, result, operand);
  }
  return {result};
}

Wires ImportMean(const SourceNode& node) {
  const Wire sum = ImportVariadic(node, kAdd)[0];
  return {Apply(node.builder(), kDiv, sum, ScalarLike(node.builder(), sum, node.inputs().size()))};
}

// The base and the exponent may differ in type. The result has that of the base.
Wires ImportPow(const SourceNode& node) {
  using enum ElementType;
  Builder& builder = node.builder();
  const ElementType base = node.input(0)->fact.type();
  const ElementType exponent = node.input(1)->fact.type();
  ElementType common = base;
  if (IsFloat(exponent) && (IsInteger(base) || exponent == kFloat64)) {
    common = kFloat64;
  } else if (IsInteger(base) && ComputeType(exponent) != kInt32) {
    common = kInt64;
  }
  const Wire power = Apply(builder, kPow, CastTo(builder, node.input(0), common),
                           CastTo(builder, SecondOperand(node), common));
  return {CastTo(builder, power, base)};
}

// Before opset 7 a vector of slopes has one for each channel.
Wires ImportPRelu(const SourceNode& node) {
  const Fact& x = node.input(0)->fact;
  const Fact& slope = node.input(1)->fact;
  const bool is_per_channel = node.opset() < 7 && slope.has_rank() && slope.rank() == 1 &&
                              x.has_rank() && x.rank() > 2 && MayEqual(x.dim(1), slope.dim(0));
  return {Apply(node.builder(), kPRelu, node.input(0),
                is_per_channel ? AlignedAt(node, 1) : node.input(1))};
}

// A bound of Clip as a scalar of the data's type, or null.
Wire ClipBound(const SourceNode& node, size_t index, std::string_view name) {
  Wire bound = node.InputOrAttribute(index, name);
  if (bound == nullptr) return nullptr;
  Require(MayEqual(bound->fact.count(), 1), "{} must be one number, but is {}", name, bound->fact);
  if (!bound->fact.has_rank() || bound->fact.rank() > 0) {
    bound = Reshaped(node.builder(), bound, Ints());
  }
  return CastTo(node.builder(), bound, node.input(0)->fact.type());
}

// NaN unless the bound is a constant float32 or omitted.
float FixedBound(Wire bound, float omitted) {
  if (bound == nullptr) return omitted;
  const Tensor* constant = bound->fact.constant();
  const bool is_fixed = constant != nullptr && constant->type() == ElementType::kFloat32;
  return is_fixed ? *constant->data<float>() : std::numeric_limits<float>::quiet_NaN();
}

Wires ImportClip(const SourceNode& node) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  Wire x = node.input(0);
  const Wire min = ClipBound(node, 1, "min");
  const Wire max = ClipBound(node, 2, "max");
  if (min == nullptr && max == nullptr) return {x};
  const UnaryFunction clamp{kClamp, FixedBound(min, -kInfinity), FixedBound(max, kInfinity)};
  if (!std::isnan(clamp.alpha) && !std::isnan(clamp.beta)) return {Apply(node.builder(), clamp, x)};
  if (min != nullptr) x = Apply(node.builder(), kMax, x, min);
  return {max != nullptr ? Apply(node.builder(), kMin, x, max) : x};
}

Wires ImportBitShift(const SourceNode& node) {
  return ImportBinary(node,
                      node.Choice("direction", {"LEFT", "RIGHT"}) == 0 ? kShiftLeft : kShiftRight);
}

Wires ImportCyclicShiftBits(const SourceNode& node) {
  return node.Become<Binary>(node.Choice("direction", {"LEFT", "RIGHT"}) == 0 ? kRotateLeft
                                                                              : kRotateRight);
}

template <UnaryKind kKind>
constexpr ImportRow Row(std::string_view name) {
  return {name, [](const SourceNode& node) { return ImportUnary(node, kKind); }, kWidenFloats};
}

template <BinaryKind kKind>
constexpr ImportRow Row(std::string_view name) {
  return {name, [](const SourceNode& node) { return ImportBinary(node, kKind); }, kWidenFloats};
}

constexpr ImportRow kRows[] = {
    Row<kAbs>("Abs"),
    Row<kNeg>("Neg"),
    Row<kSign>("Sign"),
    Row<kCeil>("Ceil"),
    Row<kFloor>("Floor"),
    Row<kRound>("Round"),
    Row<kReciprocal>("Reciprocal"),
    Row<kSqrt>("Sqrt"),
    Row<kExp>("Exp"),
    Row<kExpm1>("Expm1"),
    Row<kLog>("Log"),
    Row<kLog1p>("Log1p"),
    Row<kErf>("Erf"),
    Row<kSin>("Sin"),
    Row<kCos>("Cos"),
    Row<kTan>("Tan"),
    Row<kAsin>("Asin"),
    Row<kAcos>("Acos"),
    Row<kAtan>("Atan"),
    Row<kSinh>("Sinh"),
    Row<kCosh>("Cosh"),
    Row<kTanh>("Tanh"),
    Row<kAsinh>("Asinh"),
    Row<kAcosh>("Acosh"),
    Row<kAtanh>("Atanh"),
    Row<kRelu>("Relu"),
    Row<kLeakyRelu>("LeakyRelu"),
    Row<kThresholdedRelu>("ThresholdedRelu"),
    Row<kElu>("Elu"),
    Row<kCelu>("Celu"),
    Row<kSigmoid>("Sigmoid"),
    Row<kHardSigmoid>("HardSigmoid"),
    Row<kHardSwish>("HardSwish"),
    Row<kSwish>("Swish"),
    Row<kSoftplus>("Softplus"),
    Row<kSoftsign>("Softsign"),
    Row<kMish>("Mish"),
    Row<kNot>("Not"),
    Row<kBitwiseNot>("BitwiseNot"),
    Row<kIsNan>("IsNaN"),
    {"IsInf",
     [](const SourceNode& node) {
       return ImportUnary(node, kIsInf, node.Flag("detect_positive"), node.Flag("detect_negative"));
     },
     kWidenFloats},
    {"Selu",
     [](const SourceNode& node) {
       return ImportUnary(node, kSelu, node.Float("alpha"), node.Float("gamma"));
     },
     kWidenFloats},
    {"Shrink",
     [](const SourceNode& node) {
       return ImportUnary(node, kShrink, node.Float("bias"), node.Float("lambd"));
     },
     kWidenFloats},
    {"Gelu", [](const SourceNode& node) { return ImportUnary(node, GeluKind(node)); },
     kWidenFloats},
    {"GeGLU", [](const SourceNode& node) { return ImportGated(node, {GeluKind(node)}); },
     kWidenFloats},
    {"SwiGLU",
     [](const SourceNode& node) { return ImportGated(node, {kSwish, node.Float("alpha")}); },
     kWidenFloats},
    {"Clip", ImportClip, kWidenFloats},

    Row<kAdd>("Add"),
    Row<kSub>("Sub"),
    Row<kMul>("Mul"),
    Row<kDiv>("Div"),
    Row<kEqual>("Equal"),
    Row<kLess>("Less"),
    Row<kLessOrEqual>("LessOrEqual"),
    Row<kGreater>("Greater"),
    Row<kGreaterOrEqual>("GreaterOrEqual"),
    Row<kAnd>("And"),
    Row<kOr>("Or"),
    Row<kXor>("Xor"),
    Row<kAnd>("BitwiseAnd"),
    Row<kOr>("BitwiseOr"),
    Row<kXor>("BitwiseXor"),
    {"Mod",
     [](const SourceNode& node) { return ImportBinary(node, node.Flag("fmod") ? kFmod : kMod); },
     kWidenFloats},
    {"Pow", ImportPow, kWidenFloats},
    {"PRelu", ImportPRelu, kWidenFloats},
    {"BitShift", ImportBitShift},
    {"ai.sanderling.CyclicShiftBits", ImportCyclicShiftBits},

    {"Sum", [](const SourceNode& node) { return ImportVariadic(node, kAdd); }, kWidenFloats},
    {"Min", [](const SourceNode& node) { return ImportVariadic(node, kMin); }, kWidenFloats},
    {"Max", [](const SourceNode& node) { return ImportVariadic(node, kMax); }, kWidenFloats},
    {"Mean", ImportMean, kWidenFloats},
    {"Where", [](const SourceNode& node) { return node.Become<Where>(); }},
};

}  // namespace

ImportRows ElementwiseImports() { return kRows; }

}  // namespace sanderling
