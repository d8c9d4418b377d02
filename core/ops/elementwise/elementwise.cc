#include "ops/elementwise/elementwise.h"

#include <cstdint>

#include "kernels/elementwise/tile_function.h"
#include "ops/elementwise/broadcasting.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/symbolic_elements.h"

namespace sanderling {
namespace {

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

Unary::Unary(UnaryFunction function) : ChainableOp(Name(function.kind)), function_(function) {}

std::vector<ChainStep> Unary::Steps() const { return {{.is_unary = true, .unary = function_}}; }

Facts Unary::Infer(const Inputs& in) const {
  const Fact result = ResultOf(TileFunction(function_, in[0].type()), in);
  return {WithElementwiseContents(
      result, in, [&](std::span<const Dim> x) { return SymbolicElement(function_.kind, x[0]); })};
}

Kernel Unary::Prepare(const Inputs& in, const Facts& out) const {
  return KernelOf(TileFunction(function_, in[0].type()), in, out[0]);
}

Cost Unary::Count(const Inputs& in, const Facts& out) const {
  return TraitsOf(function_.kind).divides ? Cost{.divisions = out[0].count()}
                                          : Cost{.multiply_adds = out[0].count()};
}

Binary::Binary(BinaryKind kind) : ChainableOp(Name(kind)), kind_(kind) {}

std::vector<ChainStep> Binary::Steps() const { return {{.binary = kind_, .operands = {0, 1}}}; }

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
  if (TraitsOf(kind_).divides) return {.divisions = out[0].count()};
  return {.multiply_adds = TraitsOf(kind_).multiply_adds ? out[0].count() : 0};
}

Where::Where() : Op("Where", {.elementwise = true}) {}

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
