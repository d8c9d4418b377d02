#include "optimize/rules/quantized_wires.h"

#include "ops/elementwise/elementwise.h"
#include "ops/integer/quantize.h"
#include "optimize/queries.h"

namespace sanderling {
namespace {

// Between these, any byte times or over the scale is a normal float.
constexpr double kMinScale = 1e-30;
constexpr double kMaxScale = 1e30;

std::optional<ByteCoding> CodingOf(const Node& node, ElementType type) {
  if (!IsByte(type) || node.input(1)->fact.count() != 1) return std::nullopt;
  const std::optional<double> scale = SplatValue(node.input(1));
  const std::optional<double> zero = node.input(2) != nullptr ? SplatValue(node.input(2)) : 0;
  if (!scale || !zero || *scale < kMinScale || *scale > kMaxScale) return std::nullopt;
  return ByteCoding{type == ElementType::kInt8, static_cast<int>(*zero),
                    static_cast<float>(*scale)};
}

}  // namespace

std::optional<ByteCoding> DequantizedFrom(Wire wire) {
  if (wire->MadeBy<DequantizeLinear>() == nullptr) return std::nullopt;
  return CodingOf(*wire->producer, wire->producer->input(0)->fact.type());
}

std::optional<ByteCoding> QuantizedTo(Wire wire) {
  const auto* quantize = wire->MadeBy<QuantizeLinear>();
  if (quantize == nullptr || quantize->options().precision != ElementType::kFloat32)
    return std::nullopt;
  return CodingOf(*wire->producer, wire->fact.type());
}

Clamped WithoutClamp(Wire wire) {
  const auto* unary = wire->MadeBy<Unary>();
  if (unary == nullptr || !HasOneUse(wire)) return {wire};
  const UnaryFunction function = unary->function();
  const Wire source = wire->producer->input(0);
  if (function.kind == UnaryKind::kRelu) return {source, 0};
  if (function.kind == UnaryKind::kClamp && function.alpha <= function.beta)
    return {source, function.alpha, function.beta};
  return {wire};
}

}  // namespace sanderling
