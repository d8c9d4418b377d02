#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "graph/evaluate.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/elementwise/epilogue.h"
#include "kernels/elementwise/tile.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "support/tensors.h"

namespace sanderling {
namespace {

using enum UnaryKind;
using Limits = std::numeric_limits<float>;

// With both signs: zeros, subnormals, infinities, NaN, and the edges of the functions' ranges.
std::vector<float> Edges() {
  std::vector<float> values;
  for (const float edge : {0.f,
                           Limits::denorm_min(),
                           Limits::min(),
                           0.5f,
                           1.f,
                           1.5f,
                           2.f,
                           2.5f,
                           3.f,
                           7.f,
                           std::numbers::pi_v<float> / 2,
                           std::numbers::pi_v<float>,
                           88.72283f,
                           89.41598f,
                           103.97f,
                           0x1p12f,
                           0x1p20f,
                           0x1p24f,
                           Limits::max(),
                           Limits::infinity()}) {
    for (const float x :
         {std::nextafter(edge, 0.f), edge, std::nextafter(edge, Limits::infinity())}) {
      values.insert(values.end(), {x, -x});
    }
  }
  values.push_back(Limits::quiet_NaN());
  return values;
}

// The edges, a sample of every exponent, and a close one where the functions bend.
Tensor WholeRange() {
  std::vector<float> values = Edges();
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 1'000'003) {
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  for (int i = -2000; i <= 2000; ++i) values.insert(values.end(), {i * 0.00571f, i * 0.0553f});
  return Tensor::Vector(values);
}

void ApplyUnary(UnaryFunction function, const float* x, float* result, size_t count) {
  const TileOperand operand{x, 0, false};
  if (count > 0) FindFloat32Loop(function.kind)({1, count, &operand, result, 0}, {function});
}

Tensor Applied(UnaryFunction function, const Tensor& x) {
  const Tensor result(x.type(), x.shape());
  ApplyUnary(function, x.data<float>(), result.data<float>(), x.count());
  return result;
}

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }
double Softplus(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }

// Four units in the last place, and the step between subnormals.
constexpr Tolerance kTight{4 * Limits::epsilon(), Limits::denorm_min()};
constexpr Tolerance kExact{0, 0};
// The error of a sigmoid grows with the exponent, and it flushes subnormals to zero.
constexpr Tolerance kSigmoidal{2e-5, 1e-36};

struct Definition {
  UnaryFunction function;
  double (*exact)(double);
  Tolerance tolerance = kTight;
};

const Definition kDefinitions[] = {
    {{kAbs}, fabs, kExact},
    {{kNeg}, [](double x) { return -x; }, kExact},
    {{kSign}, [](double x) { return std::isnan(x) ? x : (x > 0) - (x < 0); }, kExact},
    {{kCeil}, ceil, kExact},
    {{kFloor}, floor, kExact},
    {{kRound}, rint, kExact},
    {{kReciprocal}, [](double x) { return 1 / x; }, kExact},
    {{kSqrt}, sqrt, kExact},
    {{kRsqrt}, [](double x) { return 1 / std::sqrt(x); }},
    {{kSquare}, [](double x) { return x * x; }, kExact},
    {{kCube}, [](double x) { return x * x * x; }},
    {{kExp}, exp},
    {{kLog}, log},
    {{kErf}, erf},
    {{kSin}, sin},
    {{kCos}, cos},
    {{kTan}, tan},
    {{kAsin}, asin},
    {{kAcos}, acos},
    {{kAtan}, atan},
    {{kSinh}, sinh},
    {{kCosh}, cosh},
    {{kTanh}, tanh},
    {{kAsinh}, asinh},
    {{kAcosh}, acosh},
    {{kAtanh}, atanh},
    {{kRelu}, [](double x) { return x < 0 ? 0 : x; }, kExact},
    {{kClamp, -1, 6}, [](double x) { return std::clamp(x, -1.0, 6.0); }, kExact},
    {{kLeakyRelu, 0.25f}, [](double x) { return x < 0 ? x / 4 : x; }, kExact},
    {{kThresholdedRelu, 2}, [](double x) { return x > 2 ? x : 0; }, kExact},
    {{kElu, 2}, [](double x) { return x < 0 ? 2 * std::expm1(x) : x; }},
    {{kSelu, 2, 0.5f}, [](double x) { return x < 0 ? std::expm1(x) : x / 2; }},
    {{kCelu, 0.5f}, [](double x) { return x < 0 ? std::expm1(2 * x) / 2 : x; }},
    {{kShrink, 1, 2}, [](double x) { return x < -2  ? x + 1
                                            : x > 2 ? x - 1
                                                    : 0; }, kExact},
    {{kSigmoid}, Logistic, kSigmoidal},
    {{kHardSigmoid, 0.25f, 0.5f}, [](double x) { return std::clamp(x / 4 + 0.5, 0.0, 1.0); }},
    {{kHardSwish}, [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }, {5e-7, 2e-7}},
    {{kSwish, 1.5f}, [](double x) { return x * Logistic(1.5 * x); }, kSigmoidal},
    {{kSoftplus}, Softplus, {5e-7, 3e-45}},
    {{kSoftsign}, [](double x) { return x / (1 + std::abs(x)); }},
    {{kMish}, [](double x) { return x * std::tanh(Softplus(x)); }, {5e-7, 1e-42}},
    {{kGelu}, [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }, {2e-6, 1e-7}},
    {{kGeluTanh},
     [](double x) {
       return x * Logistic(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x));
     },
     kSigmoidal},
    {{kAffine, 0.5f, 3}, [](double x) { return x / 2 + 3; }},
};

TEST_CASE("Every function agrees with the C library over the whole range of floats") {
  const Tensor x = WholeRange();
  const Tensor wide = Convert(x, ElementType::kFloat64);
  for (const auto& [function, exact, tolerance] : kDefinitions) {
    INFO(Name(function.kind));
    const Tensor expected = wide.Clone();
    for (double& value : expected.span<double>()) value = exact(value);
    ExpectClose(Applied(function, x), Convert(expected, x.type()), tolerance);
    ExpectClose(Evaluate(Unary(function), {wide})[0].tensor(), expected, {1e-12, 1e-300});
  }
}

TEST_CASE("Odd functions keep the sign of a zero") {
  const Tensor zeros = Floats({2}, {0.f, -0.f});
  for (const UnaryKind kind : {kCeil, kFloor, kRound, kSqrt, kErf, kSin, kTan, kAsin, kAtan, kSinh,
                               kTanh, kAsinh, kAtanh}) {
    INFO(Name(kind));
    ExpectEqual(Applied({kind}, zeros), zeros);
  }
}

TEST_CASE("Saturating functions reach their limits exactly") {
  const Tensor x = Floats({4}, {-Limits::infinity(), -100, 100, Limits::infinity()});
  ExpectEqual(Applied({kTanh}, x), Floats({4}, {-1, -1, 1, 1}));
  ExpectEqual(Applied({kErf}, x), Floats({4}, {-1, -1, 1, 1}));
  ExpectEqual(Applied({kSigmoid}, x), Floats({4}, {0, 0, 1, 1}));
}

TEST_CASE("Pow agrees with the C library") {
  std::vector<float> values = Edges();
  for (const double value : NumbersOf(RandomFloats({40}, 1))) values.push_back(value * 20);
  const Tensor bases = Tensor::Vector(values);
  const Tensor actual = bases.Clone();
  const Tensor expected = bases.Clone();
  for (const float exponent : values) {
    INFO(exponent);
    ApplyBinary(BinaryKind::kPow, bases.data<float>(), exponent, actual.data<float>(),
                bases.count());
    std::ranges::transform(values, expected.data<float>(),
                           [=](double base) { return std::pow(base, exponent); });
    ExpectClose(actual, expected, {Limits::epsilon(), Limits::denorm_min()});
  }
}

TEST_CASE("An element has the same bits wherever it falls") {
  constexpr int64_t kCount = 39;
  const Tensor x = RandomTensor(ElementType::kFloat32, {kCount}, 2, -6, 6);
  for (const Definition& definition : kDefinitions) {
    const Tensor alone = x.Clone();
    for (float& value : alone.span<float>()) ApplyUnary(definition.function, &value, &value, 1);
    INFO(Name(definition.function.kind));
    ExpectEqual(Applied(definition.function, x), alone);
  }
}

TEST_CASE("An epilogue changes its block and nothing else") {
  using enum EpilogueStep::Form;
  constexpr size_t kRows = 5;
  constexpr size_t kColumns = 23;
  const Tensor operand = RandomFloats({kRows, kColumns}, 3);
  const float* other = operand.data<float>();
  const Epilogue epilogue{
      .steps = {{{.form = kPerColumn, .binary = BinaryKind::kMul, .operand = other},
                 {.form = kUnary, .unary = {kLeakyRelu, 0.5f}},
                 {.form = kPerElement,
                  .binary = BinaryKind::kSub,
                  .operand_first = true,
                  .operand = other},
                 {.form = kScalar, .binary = BinaryKind::kDiv, .operand = other}}},
      .step_count = 4,
      .columns = kColumns};
  for (const auto& [first, columns] : {std::pair{0uL, kColumns}, {2, 19}, {22, 1}}) {
    const Tensor actual = RandomFloats({kRows, kColumns}, 4);
    const Tensor expected = actual.Clone();
    ApplySteps(epilogue, {actual.data<float>() + kColumns + first, kColumns, 1, first, 3, columns});
    for (size_t i = kColumns; i < 4 * kColumns; ++i) {
      if (i % kColumns < first || i % kColumns >= first + columns) continue;
      float& x = expected.data<float>()[i];
      x *= other[i % kColumns];
      x = (other[i] - (x < 0 ? x / 2 : x)) / other[0];
    }
    ExpectEqual(actual, expected);
  }
}

}  // namespace
}  // namespace sanderling
