#include "ops/elementwise/elementwise.h"

#include <bit>
#include <cstdint>
#include <iterator>

#include "kernels/elementwise/tile_function.h"
#include "ops/elementwise/broadcasting.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/symbolic_elements.h"
#include "ops/text/number_text.h"

namespace sanderling {
namespace {

constexpr const char* kUnaryNames[] = {
    "Abs",        "Neg",    "Sign",     "Ceil",       "Floor",     "Round",
    "Reciprocal", "Sqrt",   "Rsqrt",    "Square",     "Cube",      "Exp",
    "Log",        "Erf",    "Sin",      "Cos",        "Tan",       "Asin",
    "Acos",       "Atan",   "Sinh",     "Cosh",       "Tanh",      "Asinh",
    "Acosh",      "Atanh",  "Relu",     "Clamp",      "LeakyRelu", "ThresholdedRelu",
    "Elu",        "Selu",   "Celu",     "Shrink",     "Sigmoid",   "HardSigmoid",
    "HardSwish",  "Swish",  "Softplus", "Softsign",   "Mish",      "Gelu",
    "GeluTanh",   "Affine", "Not",      "BitwiseNot", "IsNaN",     "IsInf"};
static_assert(std::size(kUnaryNames) == static_cast<size_t>(UnaryKind::kIsInf) + 1);

constexpr const char* kBinaryNames[] = {
    "Add",  "Sub",         "Mul",        "Div",           "Pow",         "Mod",
    "Fmod", "Min",         "Max",        "PRelu",         "And",         "Or",
    "Xor",  "ShiftLeft",   "ShiftRight", "RotateLeft",    "RotateRight", "Equal",
    "Less", "LessOrEqual", "Greater",    "GreaterOrEqual"};
static_assert(std::size(kBinaryNames) == static_cast<size_t>(BinaryKind::kGreaterOrEqual) + 1);

// Three loads and a store, as ParallelFor counts them.
constexpr size_t kWhereCost = 8;

Fact ResultOf(const TileFunction& function, const Inputs& in) {
  Require(function.exists(), "it is not defined for the type {}", in[0].type());
  return BroadcastFact(in, function.result_type());
}

Kernel KernelOf(const TileFunction& function, const Inputs& in, const Fact& result) {
  const BroadcastPlan plan = PlanBroadcast(in, result, function.tile_limit(), function.cost());
  Kernel kernel = [function, plan](const Call& call) {
    const Fault fault = RunBroadcast(plan, call, function);
    if (fault == Fault::kNone) return;
    Fail(ErrorCode::kOperatorFailed,
         fault == Fault::kDivisionByZero
             ? "an integer is divided by zero"
             : "the smallest integer is divided by -1, which overflows");
  };
  // With another type, an input of the result's size in bytes would have another shape.
  return std::move(kernel).InPlace(result.type() == in[0].type() ? (1 << in.size()) - 1 : 0);
}

}  // namespace

Unary::Unary(UnaryFunction function) : Op(Name(function.kind)), function_(function) {}

Facts Unary::Infer(const Inputs& in) const {
  const Fact result = ResultOf(TileFunction(function_, in[0].type()), in);
  return {WithElementwiseContents(
      result, in, [&](std::span<const Dim> x) { return SymbolicElement(function_.kind, x[0]); })};
}

Kernel Unary::Prepare(const Inputs& in, const Facts& out) const {
  return KernelOf(TileFunction(function_, in[0].type()), in, out[0]);
}

Cost Unary::Count(const Inputs& in, const Facts& out) const {
  const bool divides =
      function_.kind == UnaryKind::kReciprocal || function_.kind == UnaryKind::kRsqrt;
  return divides ? Cost{.divisions = out[0].count()} : Cost{.multiply_adds = out[0].count()};
}

std::optional<std::string> Unary::Attributes() const {
  std::string text;
  for (const auto& [name, value] :
       {std::pair{"alpha=", function_.alpha}, {"beta=", function_.beta}}) {
    if (std::bit_cast<uint32_t>(value) != 0) AppendItem(text, name + ShortestText(value));
  }
  return text;
}

Binary::Binary(BinaryKind kind) : Op(Name(kind)), kind_(kind) {}

Facts Binary::Infer(const Inputs& in) const {
  Require(in[0].type() == in[1].type(), "the operands must have one type, but are {} and {}",
          in[0].type(), in[1].type());
  const Fact result = ResultOf(TileFunction(kind_, in[0].type()), in);
  return {WithElementwiseContents(
      result, in, [&](std::span<const Dim> x) { return SymbolicElement(kind_, x[0], x[1]); })};
}

Kernel Binary::Prepare(const Inputs& in, const Facts& out) const {
  return KernelOf(TileFunction(kind_, in[0].type()), in, out[0]);
}

Cost Binary::Count(const Inputs& in, const Facts& out) const {
  using enum BinaryKind;
  if (kind_ == kDiv || kind_ == kMod || kind_ == kFmod) return {.divisions = out[0].count()};
  return {.multiply_adds = kind_ <= kPow || kind_ == kPRelu ? out[0].count() : 0};
}

std::optional<std::string> Binary::Attributes() const { return ""; }

Where::Where() : Op("Where") {}

Facts Where::Infer(const Inputs& in) const {
  Require(in[0].type() == ElementType::kBool, "the condition must be bool, but is {}",
          in[0].type());
  Require(in[1].type() == in[2].type(), "the choices must have one type, but are {} and {}",
          in[1].type(), in[2].type());
  return {WithElementwiseContents(BroadcastFact(in, in[1].type()), in, [](std::span<const Dim> x) {
    return SymbolicChoice(x[0], x[1], x[2]);
  })};
}

Kernel Where::Prepare(const Inputs& in, const Facts& out) const {
  const bool has_strings = out[0].type() == ElementType::kString;
  const TileLoop loop = FindSelectLoop(ByteWidth(out[0].type()));
  const BroadcastPlan plan = PlanBroadcast(in, out[0], SIZE_MAX, kWhereCost);
  Kernel kernel = [has_strings, loop, plan](const Call& call) {
    RunBroadcast(plan, call, [loop](const Tile& tile) { return loop(tile, {}); });
    if (has_strings) call.output(0).AdoptStrings();
  };
  return std::move(kernel).InPlace(has_strings ? 0 : InputSet(1, 2));
}

std::optional<std::string> Where::Attributes() const { return ""; }

std::string_view Name(UnaryKind kind) { return kUnaryNames[static_cast<size_t>(kind)]; }

std::string_view Name(BinaryKind kind) { return kBinaryNames[static_cast<size_t>(kind)]; }

Wire Apply(Builder& builder, UnaryFunction function, Wire x) {
  return builder.Add<Unary>({x}, function);
}

Wire Apply(Builder& builder, BinaryKind kind, Wire a, Wire b) {
  return builder.Add<Binary>({a, b}, kind);
}

Wire ScalarLike(Builder& builder, Wire like, double value) {
  return builder.Constant(Convert(Tensor::Scalar(value), like->fact.type()));
}

}  // namespace sanderling
