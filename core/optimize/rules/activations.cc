// Activation functions that exporters spell out.
#include <cmath>
#include <numbers>

#include "ops/elementwise/elementwise.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum Exactness;
using enum UnaryKind;

constexpr Capture x{0};
constexpr Capture c{1};

// A float16 model has its constants to this precision.
Pattern Roughly(double value) { return Near(value, 2e-4); }

// The product of the three, however it is bracketed.
Pattern ProductOf(Pattern a, Pattern b, Pattern factor) {
  return OneOf({a * b * factor, a * factor * b, b * factor * a});
}

bool ClampsToSix(Wire wire) {
  const UnaryFunction function = wire->MadeBy<Unary>()->function();
  return function.alpha == 0 && function.beta == 6;
}

bool IsHardSwishGate(Wire wire) {
  const UnaryFunction function = wire->MadeBy<Unary>()->function();
  return std::abs(function.alpha * 6 - 1) < 2e-4 && function.beta == 0.5;
}

template <UnaryKind kKind>
Wire Becomes(Match& m) {
  return Apply(m, {kKind}, m[x]);
}

Wire Swish(Match& m) {
  const double slope = m[c] != nullptr ? *SplatValue(m[c]) : 1;
  return std::isfinite(slope) ? Apply(m, {kSwish, static_cast<float>(slope)}, m[x]) : Decline();
}

Wire HardSigmoid(Match& m) { return Apply(m, {kHardSigmoid, 1.0f / 6, 0.5f}, m[x]); }

}  // namespace

Rules ActivationRules() {
  const Pattern real = Pattern(x).If(HoldsFloat32);
  const Pattern ramp = Apply(kClamp, real + Splat(3)).If(ClampsToSix);
  const Pattern erf = Apply(kErf, real * Roughly(1 / std::numbers::sqrt2));

  const Pattern cubic = Roughly(0.044715);
  const Pattern linear = Roughly(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  const Pattern square = Apply(kSquare, x);
  const Pattern cubed =
      OneOf({Apply(kCube, x) * cubic, ProductOf(square, x, cubic), x * cubic * x * x});
  const Pattern squared = OneOf({square * cubic, x * cubic * x});
  const Pattern tanh =
      Apply(kTanh, OneOf({(real + cubed) * linear, ProductOf(real, squared + Splat(1), linear)}));

  return {
      {"swish", kRounding, real * Apply(kSigmoid, OneOf({x, x * Splat(c)})), Swish},
      {"hard-sigmoid", kRounding, ramp * Roughly(1.0 / 6), HardSigmoid},
      {"hard-swish", kRounding,
       OneOf({real * Apply(kHardSigmoid, x).If(IsHardSwishGate),
              ProductOf(x, ramp, Roughly(1.0 / 6))}),
       Becomes<kHardSwish>},
      {"gelu", kRounding, ProductOf(x, erf + Splat(1), Splat(0.5)), Becomes<kGelu>},
      {"tanh-gelu", kRounding, ProductOf(x, tanh + Splat(1), Splat(0.5)), Becomes<kGeluTanh>},
      {"mish", kRounding, real * Apply(kTanh, Apply(kSoftplus, x)), Becomes<kMish>},
  };
}

}  // namespace sanderling
