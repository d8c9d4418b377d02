#include "gpu/kernels/elementwise.h"

#include <limits>

#include "gpu/kernels/functions.h"
#include "gpu/kernels/layout.h"
#include "gpu/rows.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/chain.h"
#include "ops/elementwise/elementwise.h"

namespace sanderling::gpu {
namespace {

using enum ElementType;

constexpr const char* kNoFormula = "this function has no GPU kernel for this type";

std::string OfBroadcastOperands(Term& term, int width, const std::string& body) {
  std::vector<std::string> readers;
  for (size_t i = 0; i < term.operand_count(); ++i)
    readers.push_back(ReadBroadcast(term, i, width));
  return EachElement(term, width, readers, body);
}

// A predicate's bool becomes a number, and a narrow integer wraps around.
std::string Returning(const Term& term, const std::string& formula) {
  const ElementType type = term.type();
  if (type == kBool) return Format("return i32({});", formula);
  return Format("return {};",
                IsInteger(type) && type != kInt64 ? Converted(formula, kInt32, type) : formula);
}

Price PriceOf(const FunctionTraits& traits) {
  return {.cost = traits.effort == Effort::kLight    ? 2.f
                  : traits.effort == Effort::kMedium ? 12
                                                     : 60};
}

std::string ReadUnary(Term& term, int width) {
  const UnaryFunction function = term.op<Unary>().function();
  const std::string formula = term.shader().Fill(
      Formula(function.kind, term[0].type()), {{"alpha", function.alpha}, {"beta", function.beta}});
  return OfBroadcastOperands(term, width, Returning(term, formula));
}

bool DividesIntegers(BinaryKind kind, ElementType type) {
  return TraitsOf(kind).divides && IsInteger(type);
}

std::string ReadBinary(Term& term, int width) {
  const BinaryKind kind = term.op<Binary>().kind();
  const ElementType type = term[0].type();
  std::string checks;
  if (DividesIntegers(kind, type)) {
    checks = term.shader().Fill(
        R"(
  let divisor = $divisor;
  if (all(divisor == vec2u())) { fault($site, 1, divisor, 0); }
  if ($is_quotient && all(divisor == ~vec2u()) && $is_lowest) { fault($site, 2, divisor, 0); }
  )",
        {{"divisor", Converted("b", type, kInt64)},
         {"site", term.shader().FaultSite(term)},
         {"is_quotient", kind == BinaryKind::kDiv},
         {"is_lowest", type == kInt64 ? "all(a == vec2u(0, 1u << 31))" : "u32(a) == 0x80000000"}});
  }
  return OfBroadcastOperands(term, width, checks + Returning(term, Formula(kind, type)));
}

Price BinaryPrice(const Node& node) {
  const BinaryKind kind = node.As<Binary>()->kind();
  if (!DividesIntegers(kind, node.input(0)->fact.type())) return PriceOf(TraitsOf(kind));
  return {.cost = 30, .may_fault = true};
}

const char* RefuseChain(const Node& node) {
  for (const ChainStep& step : node.As<ElementwiseChain>()->Steps()) {
    const char* formula =
        step.is_unary ? Formula(step.unary.kind, kFloat32) : Formula(step.binary, kFloat32);
    if (formula == nullptr) return kNoFormula;
  }
  return nullptr;
}

Wires ExpandChain(Builder& builder, const Node& node, const Estimates& /*estimates*/) {
  Wires values = node.inputs;
  for (const ChainStep& step : node.As<ElementwiseChain>()->Steps()) {
    const Wire a = values[step.operands[0]];
    values.push_back(step.is_unary ? Apply(builder, step.unary, a)
                                   : Apply(builder, step.binary, a, values[step.operands[1]]));
  }
  return {values.back()};
}

constexpr Row kRows[] = {
    {.op = &typeid(Unary),
     .pointwise = kAllInputs,
     .refuse =
         [](const Node& node) {
           const UnaryKind kind = node.As<Unary>()->function().kind;
           return Formula(kind, node.input(0)->fact.type()) == nullptr ? kNoFormula : nullptr;
         },
     .price = [](const Node& node) { return PriceOf(TraitsOf(node.As<Unary>()->function().kind)); },
     .read = ReadUnary},
    {.op = &typeid(Binary),
     .pointwise = kAllInputs,
     .refuse =
         [](const Node& node) {
           const BinaryKind kind = node.As<Binary>()->kind();
           return Formula(kind, node.input(0)->fact.type()) == nullptr ? kNoFormula : nullptr;
         },
     .price = BinaryPrice,
     .read = ReadBinary},
    {.op = &typeid(Where),
     .pointwise = kAllInputs,
     .read =
         [](Term& term, int width) {
           return OfBroadcastOperands(term, width, "return select(c, b, a != 0);");
         }},
    {.op = &typeid(Cast),
     .pointwise = kAllInputs,
     .read =
         [](Term& term, int width) {
           return OfBroadcastOperands(
               term, width, Format("return {};", Converted("a", term[0].type(), term.type())));
         }},
    {.op = &typeid(ElementwiseChain), .refuse = RefuseChain, .expand = ExpandChain},
};

}  // namespace

Rows ElementwiseRows() { return kRows; }

std::string ReadBroadcast(Term& term, size_t operand, int width) {
  const Step& step = term.step();
  if (ReadsSameIndex(*step.op, term.in_at_load(), operand, step.at_load)) {
    return term[operand].At(width);
  }
  return Layout::Broadcast(term[operand].sizes(), term.sizes()).Read(term[operand], width);
}

std::string EachElement(Term& term, int width, const std::vector<std::string>& readers,
                        const std::string& body) {
  std::string parameters;
  std::string loads;
  std::string arguments;
  for (size_t i = 0; i < readers.size(); ++i) {
    const std::string_view name = std::string_view("abc").substr(i, 1);
    AppendItem(parameters, Format("{}: {}", name, WgslType(term[i].type())));
    AppendItem(arguments, Format(width == 1 ? "{}" : "{}[#]", name));
    loads += Format("let {} = {}(i); ", name, readers[i]);
  }
  Shader& shader = term.shader();
  const std::string name = shader.NewName("f");
  shader.Add(
      "fn $name($parameters) -> $T { $body }",
      {{"name", name}, {"parameters", parameters}, {"T", WgslType(term.type())}, {"body", body}});
  return term.Function(
      width,
      width == 1 ? "$loads return $f($arguments);" : "$loads return $T(\n#4 $f($arguments),\n);",
      {{"loads", loads}, {"f", name}, {"arguments", arguments}});
}

Wire SpellOutEpilogue(Builder& builder, const Node& node, Wire x) {
  const auto& op = static_cast<const FusingOp&>(*node.op);
  const Epilogue& epilogue = op.fused();
  if (const Epilogue none; epilogue.min != none.min || epilogue.max != none.max) {
    x = Apply(builder, {UnaryKind::kClamp, epilogue.min, epilogue.max}, x);
  }
  size_t input = op.own_inputs();
  for (const EpilogueStep& step : std::span(epilogue.steps).first(epilogue.step_count)) {
    if (step.form == EpilogueStep::Form::kUnary) {
      x = Apply(builder, step.unary, x);
    } else {
      const Wire operand = node.inputs[input++];
      x = step.operand_first ? Apply(builder, step.binary, operand, x)
                             : Apply(builder, step.binary, x, operand);
    }
  }
  return x;
}

}  // namespace sanderling::gpu
