#include "graph/dim_expression.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "base/format.h"

namespace sanderling {
namespace {

using enum DimExpression::Kind;

// It bounds the depth of every recursion over an expression, and the time that arithmetic takes.
constexpr size_t kMaxWeight = 200;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Bounds kUnbounded{-kInfinity, kInfinity};

Bounds Combine(DimExpression::Kind kind, Bounds a, Bounds b) {
  switch (kind) {
    case kSum:
      return {a.low + b.low, a.high + b.high};
    case kProduct: {
      if (!std::isfinite(a.high - a.low) || !std::isfinite(b.high - b.low)) return kUnbounded;
      const auto [low, high] =
          std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
      return {low, high};
    }
    case kFloorDivide:
      if (b.low == b.high && b.low > 0) {
        return {std::floor(a.low / b.low), std::floor(a.high / b.low)};
      }
      return a.low >= 0 && b.low >= 0 ? Bounds{0, a.high} : kUnbounded;
    case kDivide:
      if (b.low != b.high || b.low <= 0) return kUnbounded;
      return {std::trunc(a.low / b.low), std::trunc(a.high / b.low)};
    case kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case kBroadcast:
      return {std::max(0.0, std::min(a.low, b.low)), std::max(a.high, b.high)};
    default:
      return kUnbounded;
  }
}

Bounds Enclose(DimExpression::Kind kind, const Dims& operands) {
  if (kind == kUnknown) return kUnbounded;
  if (kind == kSymbol) return {0, kMaxElements};
  Bounds bounds = DimAlgebra::BoundsOf(operands[0]);
  for (size_t i = 1; i < operands.size(); ++i) {
    bounds = Combine(kind, bounds, DimAlgebra::BoundsOf(operands[i]));
  }
  return bounds;
}

std::string Parenthesized(Dim dim, bool even_products) {
  const bool is_loose = DimAlgebra::Is(dim, kSum) || DimAlgebra::Is(dim, kFloorDivide) ||
                        DimAlgebra::Is(dim, kDivide) ||
                        (even_products && DimAlgebra::Is(dim, kProduct));
  return is_loose ? Format("({})", dim) : ToString(dim);
}

std::string SumText(const Dims& terms) {
  std::string text;
  for (const Dim term : terms) {
    const std::string item = ToString(term);
    AppendItem(text, item, item.starts_with('-') ? "" : "+");
  }
  return text;
}

std::string ProductText(const Dims& factors) {
  std::string text;
  for (size_t i = 1; i < factors.size(); ++i) {
    AppendItem(text, Parenthesized(factors[i], false), "*");
  }
  if (factors[0] == 1) return text;
  return factors[0] == -1 ? "-" + text : Format("{}*{}", factors[0], text);
}

// Axes that share a name have symbols of their own, but to a reader they are one.
std::string BroadcastText(const Dims& sizes) {
  std::vector<std::string> distinct;
  std::string text;
  for (const Dim size : sizes) {
    std::string item = ToString(size);
    if (std::ranges::find(distinct, item) != distinct.end()) continue;
    AppendItem(text, item, ",");
    distinct.push_back(std::move(item));
  }
  return distinct.size() == 1 ? Parenthesized(sizes[0], false) : Format("broadcast({})", text);
}

}  // namespace

bool DimAlgebra::Is(Dim dim, DimExpression::Kind kind) {
  return !dim.is_integer() && dim.expression_->kind == kind;
}

Bounds DimAlgebra::BoundsOf(Dim dim) {
  if (!dim.is_integer()) return dim.expression_->bounds;
  return {static_cast<double>(dim.value_), static_cast<double>(dim.value_)};
}

bool DimAlgebra::Before(Dim a, Dim b) {
  if (a.is_integer()) return b.is_integer() && a.value_ < b.value_;
  return b.is_integer() || a.expression_->serial < b.expression_->serial;
}

Dim DimAlgebra::Intern(DimExpression::Kind kind, Dims operands, std::string_view name) {
  // Expressions are never freed. Loading a model again makes the same ones, and plans make none.
  static auto& interned = *new std::unordered_map<std::string, DimExpression>();

  size_t weight = 1;
  std::string key(1, static_cast<char>(kind));
  for (const Dim operand : operands) {
    if (operand.is_unknown()) return operand;
    weight += operand.is_integer() ? 1 : operand.expression_->weight;
    const int64_t word =
        operand.is_integer() ? operand.value_ : static_cast<int64_t>(operand.expression_->serial);
    key += operand.is_integer() ? 'i' : 'e';
    key.append(reinterpret_cast<const char*>(&word), sizeof(word));
  }
  if (weight > kMaxWeight) return Dim::Unknown();
  key += ':';
  key += name;

  auto found = interned.find(key);
  if (found == interned.end()) {
    const Bounds bounds = Enclose(kind, operands);
    DimExpression made{kind,   std::move(operands), std::string(name), bounds,
                       weight, interned.size()};
    found = interned.emplace(std::move(key), std::move(made)).first;
  }
  Dim dim;
  dim.expression_ = &found->second;
  return dim;
}

std::string ToString(Dim dim) {
  if (dim.is_integer()) return ToString(dim.value());
  const DimExpression& expression = *DimAlgebra::Of(dim);
  const Dims& operands = expression.operands;
  switch (expression.kind) {
    case kUnknown:
      break;
    case kSymbol:
      return expression.name;
    case kSum:
      return SumText(operands);
    case kProduct:
      return ProductText(operands);
    case kFloorDivide:
    case kDivide:
      return Format("{}/{}", Parenthesized(operands[0], false), Parenthesized(operands[1], true));
    case kMin:
    case kMax:
      return Format("{}({},{})", expression.kind == kMin ? "min" : "max", operands[0], operands[1]);
    case kBroadcast:
      return BroadcastText(operands);
  }
  return "?";
}

std::string ToString(std::span<const Dim> dims) {
  std::string text;
  for (const Dim dim : dims) AppendItem(text, ToString(dim), ",");
  return Format("[{}]", text);
}

}  // namespace sanderling
