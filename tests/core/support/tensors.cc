#include "support/tensors.h"

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>
#include <random>

#include "base/error.h"
#include "ops/elementwise/cast.h"

namespace sanderling {
namespace {

std::string Describe(const Tensor& tensor) { return Format("{}{}", tensor.type(), tensor.shape()); }

std::string ElementText(const Tensor& tensor, size_t index) {
  if (tensor.type() == ElementType::kString) return std::string(tensor.StringAt(index));
  if (!IsFloat(tensor.type())) return std::to_string(tensor.IntAt(index));
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.17g", NumbersOf(tensor)[index]);
  return text.data();
}

std::string FirstDifference(const Tensor& actual, const Tensor& expected,
                            std::optional<Tolerance> tolerance) {
  if (actual.type() != expected.type() || actual.shape() != expected.shape()) {
    return Format("got {}, expected {}", Describe(actual), Describe(expected));
  }
  if (Identical(actual, expected)) return "";
  const bool floats = IsFloat(actual.type());
  const std::vector<double> got = floats ? NumbersOf(actual) : std::vector<double>();
  const std::vector<double> wanted = floats ? NumbersOf(expected) : std::vector<double>();
  const size_t width = ByteWidth(actual.type());
  const auto agree = [&](size_t i) {
    if (actual.type() == ElementType::kString) return actual.StringAt(i) == expected.StringAt(i);
    if (std::memcmp(actual.data() + i * width, expected.data() + i * width, width) == 0)
      return true;
    if (!floats) return false;
    if (std::isnan(got[i]) && std::isnan(wanted[i])) return true;
    return tolerance && std::isfinite(wanted[i]) &&
           std::abs(got[i] - wanted[i]) <=
               tolerance->absolute + tolerance->relative * std::abs(wanted[i]);
  };
  for (size_t i = 0; i < actual.count(); ++i) {
    if (agree(i)) continue;
    return Format("element {} of {} is {}, expected {}", i, Describe(actual),
                  ElementText(actual, i), ElementText(expected, i));
  }
  return "";
}

void ExpectNone(const std::string& difference) {
  INFO(difference);
  CHECK(difference.empty());
}

}  // namespace

Tensor TensorFrom(ElementType type, const Shape& shape, const void* elements, size_t count) {
  REQUIRE(shape.Count() == count);
  return count == 0 ? Tensor(type, shape) : Tensor::Copy(type, shape, elements);
}

Tensor Floats(const Shape& shape, const std::vector<float>& values) {
  return TensorOf(shape, values);
}

Tensor Int64s(const Shape& shape, const Ints& values) { return TensorOf(shape, values); }

Tensor Int64s(const Ints& values) { return TensorOf({std::ssize(values)}, values); }

Tensor Strings(const Shape& shape, const std::vector<std::string>& values) {
  REQUIRE(shape.Count() == values.size());
  const Tensor tensor(ElementType::kString, shape);
  for (size_t i = 0; i < values.size(); ++i) tensor.SetString(i, values[i]);
  return tensor;
}

Tensor Numbers(ElementType type, const Shape& shape, const std::vector<double>& values) {
  return Convert(TensorOf(shape, values), type);
}

Tensor RandomTensor(ElementType type, const Shape& shape, uint32_t seed, double low, double high) {
  // The standard fixes what the engine gives, but not what its distributions make of that.
  std::mt19937 engine(seed);
  std::vector<double> values(shape.Count());
  for (double& value : values) {
    const double unit = std::ldexp(static_cast<double>(engine()), -32);
    value = IsFloat(type) ? low + unit * (high - low) : low + std::floor(unit * (high - low + 1));
  }
  return Numbers(type, shape, values);
}

Tensor RandomFloats(const Shape& shape, uint32_t seed) {
  return RandomTensor(ElementType::kFloat32, shape, seed, -1, 1);
}

std::vector<double> NumbersOf(const Tensor& tensor) {
  const Tensor doubles = Convert(tensor, ElementType::kFloat64);
  return {doubles.data<double>(), doubles.data<double>() + doubles.count()};
}

std::string Difference(const Tensor& actual, const Tensor& expected) {
  return FirstDifference(actual, expected, std::nullopt);
}

std::string Difference(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  return FirstDifference(actual, expected, tolerance);
}

void ExpectEqual(const Tensor& actual, const Tensor& expected) {
  ExpectNone(Difference(actual, expected));
}

void ExpectClose(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  ExpectNone(Difference(actual, expected, tolerance));
}

void ExpectError(std::string_view text, FunctionRef<void()> action) {
  try {
    action();
    FAIL_CHECK("expected an error that says: " << text);
  } catch (const Error& error) {
    CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring(std::string(text)));
  }
}

}  // namespace sanderling
