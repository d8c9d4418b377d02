// The loops that take many elements at a time, against the same functions of single elements.
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "kernels/elementwise/convert.h"
#include "support/dice.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

// Several vectors of bytes, and a tail.
constexpr int64_t kLength = 53;

template <class F>
Tensor Mapped(ElementType type, const Tensor& a, const Tensor& b, F function) {
  std::vector<double> results = NumbersOf(a);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = function(results[i], b.NumberAt(i % b.count()));
  }
  return Numbers(type, a.shape(), results);
}

TEST_CASE("Comparisons and extremes of long rows agree with single elements") {
  for (const ElementType type : {kUint8, kInt8, kInt32, kInt64, kFloat32, kFloat64}) {
    const double low = type == kUint8 ? 125 : -3;
    const auto draw = [&](int64_t length, uint32_t seed) {
      return Numbers(type, {length}, NumbersOf(RandomTensor(kInt32, {length}, seed, low, low + 6)));
    };
    const Tensor a = draw(kLength, 1);
    for (const Tensor& b : {draw(kLength, 2), draw(1, 3)}) {
      ExpectEqual(RunOperator("Less", 21, {a, b}), Mapped(kBool, a, b, std::less()));
      ExpectEqual(RunOperator("GreaterOrEqual", 21, {a, b}),
                  Mapped(kBool, a, b, std::greater_equal()));
      ExpectEqual(RunOperator("Equal", 21, {a, b}), Mapped(kBool, a, b, std::equal_to()));
      ExpectEqual(RunOperator("Max", 21, {a, b}), Mapped(type, a, b, std::ranges::max));
      ExpectEqual(RunOperator("Mul", 21, {a, b}), Mapped(type, a, b, std::multiplies()));
    }
  }
}

TEST_CASE("Division by one small integer is exact") {
  for (const ElementType type : {kInt32, kInt64}) {
    for (const double divisor : {1.0, 2.0, 3.0, 7.0, 641.0, 65537.0, 0x1p30 + 1, 0x1p31 - 1}) {
      std::vector<double> values = NumbersOf(RandomTensor(kInt32, {kLength}, 4, 0, INT32_MAX));
      const double multiple = std::floor(INT32_MAX / divisor) * divisor;
      values.insert(values.begin(), {0, divisor - 1, divisor, multiple - 1, multiple, INT32_MAX});
      const Tensor a = Numbers(type, {std::ssize(values)}, values);
      const Tensor b = Numbers(type, {}, {divisor});
      ExpectEqual(RunOperator("Div", 21, {a, b}),
                  Mapped(type, a, b, [](double x, double y) { return std::floor(x / y); }));
      ExpectEqual(RunOperator("Mod", 21, {a, b}),
                  Mapped(type, a, b, [](double x, double y) { return std::fmod(x, y); }));
    }
  }
}

TEST_CASE("A remainder of floats is the C library's") {
  Dice dice;
  std::vector<float> operands[2];
  for (int i = 0; i < 4000; ++i) {
    const auto b = std::bit_cast<float>(dice.NewSeed());
    const float near_multiple = std::nextafter(b * static_cast<float>(dice.Below(1 << 25)), 0.0F);
    operands[0].push_back(i % 2 == 0 ? near_multiple : std::bit_cast<float>(dice.NewSeed()));
    operands[1].push_back(i % 100 == 1 ? INFINITY : b);
  }
  const Tensor a = Floats({4000}, operands[0]);
  const Tensor b = Floats({4000}, operands[1]);
  ExpectEqual(RunOperator("Mod", 21, {a, b}, {{"fmod", 1}}),
              Mapped(kFloat32, a, b, [](double x, double y) { return std::fmod(x, y); }));
}

TEST_CASE("A long conversion gives what each element gives alone") {
  Dice dice;
  std::vector<float> values = {0.0F,  -0.0F,    INFINITY, -INFINITY, NAN,
                               65504, 65519.9F, 65520,    0x1p-25F};
  while (values.size() < 4000) {
    // Half of them lie midway between two values of float16.
    const auto mantissa = static_cast<float>(dice.Between(-4096, 4096));
    values.push_back(std::ldexp(dice.Chance(2) ? mantissa : mantissa / 3, dice.Between(-38, 6)));
  }
  const Tensor floats = Floats({4000}, values);
  const std::pair<Tensor, ElementType> cases[] = {
      {floats, kFloat16},
      {floats, kUint8},
      {floats, kInt64},
      {RandomTensor(kFloat32, {kLength}, 5, -1e9, 1e9), kInt64},
      {RandomTensor(kUint8, {kLength}, 6, 0, 255), kFloat32},
      {RandomTensor(kInt8, {kLength}, 7, -128, 127), kInt64}};
  for (const auto& [from, type] : cases) {
    const Tensor whole(type, from.shape());
    const Tensor singly(type, from.shape());
    ConvertElements(from.type(), from.data(), type, whole.data(), from.count());
    for (size_t i = 0; i < from.count(); ++i) {
      ConvertElements(from.type(), from.data() + i * ByteWidth(from.type()), type,
                      singly.data() + i * ByteWidth(type), 1);
    }
    ExpectEqual(whole, singly);
  }
}

}  // namespace
}  // namespace sanderling
