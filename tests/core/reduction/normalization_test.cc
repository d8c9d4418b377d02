#include "ops/reduction/normalization.h"

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "graph/evaluate.h"
#include "ops/movement/transpose.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

constexpr double kEpsilon = 1e-5f;
constexpr Tolerance kTolerance{.relative = 1e-5, .absolute = 1e-5};

// Standardises each run of `size` elements, and then applies `finish(value, index)`.
Tensor Standardized(const Tensor& x, size_t size, bool centered,
                    FunctionRef<double(double, size_t)> finish) {
  std::vector<double> values = NumbersOf(x);
  const auto count = static_cast<double>(size);
  for (size_t first = 0; first < values.size(); first += size) {
    double mean = 0;
    double variance = 0;
    for (size_t i = first; centered && i < first + size; ++i) mean += values[i] / count;
    for (size_t i = first; i < first + size; ++i) variance += std::pow(values[i] - mean, 2) / count;
    for (size_t i = first; i < first + size; ++i) {
      values[i] = finish((values[i] - mean) / std::sqrt(variance + kEpsilon), i);
    }
  }
  return Numbers(x.type(), x.shape(), values);
}

Tensor Transposed(const Tensor& x, const Shape& permutation) {
  return Evaluate(Transpose(permutation), {x})[0].tensor();
}

TEST_CASE("Layer and RMS normalisation keep their digits at a large mean") {
  for (const ElementType type : {kFloat32, kFloat64}) {
    for (const int64_t size : {1, 3, 16, 39, 2100}) {
      const Tensor x = RandomTensor(type, {3, size}, 1, 10000, 10000.1);
      const Tensor scale = RandomTensor(type, {size}, 2, -1, 1);
      const Tensor bias = RandomTensor(type, {size}, 3, -1, 1);
      const auto scaled = [&](double value, size_t i) { return value * scale.NumberAt(i % size); };
      ExpectClose(RunOperator("RMSNormalization", 23, {x, scale}),
                  Standardized(x, size, false, scaled), kTolerance);
      ExpectClose(RunOperator("LayerNormalization", 17, {x, scale, bias}),
                  Standardized(x, size, true,
                               [&](double value, size_t i) {
                                 return scaled(value, i) + bias.NumberAt(i % size);
                               }),
                  kTolerance);
    }
  }
}

TEST_CASE("The scale and the bias of a layer normalisation broadcast") {
  const Tensor x = RandomFloats({2, 3, 5}, 4);
  const Tensor scale = RandomFloats({3, 1}, 5);
  const Tensor bias = RandomFloats({2, 1, 5}, 6);
  ExpectClose(RunOperator("LayerNormalization", 17, {x, scale, bias}, {{"axis", 1}}),
              Standardized(x, 15, true,
                           [&](double value, size_t i) {
                             return value * scale.NumberAt(i / 5 % 3) +
                                    bias.NumberAt(i / 15 * 5 + i % 5);
                           }),
              kTolerance);
  EXPECT_ERROR(RunOperator("LayerNormalization", 17, {x, RandomFloats({4}, 7)}), "broadcast");
}

TEST_CASE("Group normalisation is the same in both layouts") {
  for (const ElementType type : {kFloat32, kFloat64}) {
    const Tensor x = RandomTensor(type, {2, 42, 67}, 8, 1000, 1001);
    const Tensor scale = RandomTensor(type, {42}, 9, -1, 1);
    const Tensor bias = RandomTensor(type, {42}, 10, -1, 1);
    for (const int64_t groups : {1, 6, 42}) {
      const Tensor expected = Standardized(x, 42 / groups * 67, true, [&](double value, size_t i) {
        return value * scale.NumberAt(i / 67 % 42) + bias.NumberAt(i / 67 % 42);
      });
      ExpectClose(RunOperator("GroupNormalization", 21, {x, scale, bias}, {{"num_groups", groups}}),
                  expected, kTolerance);
      const GroupNorm last({.groups = groups, .epsilon = kEpsilon, .channels_last = true});
      ExpectClose(Evaluate(last, {Transposed(x, {0, 2, 1}), scale, bias})[0].tensor(),
                  Transposed(expected, {0, 2, 1}), kTolerance);
    }
    EXPECT_ERROR(RunOperator("GroupNormalization", 21, {x, scale, bias}, {{"num_groups", 5}}),
                 "do not divide");
  }
}

TEST_CASE("Batch normalisation finds the channels at any rank") {
  const auto normalize = [](int opset, const Tensor& x, const Tensor& mean,
                            const AttributeList& attributes) {
    const Tensor four = Floats(mean.shape(), std::vector<float>(mean.count(), 4));
    return RunOperator("BatchNormalization", opset, {x, four, four, mean, four}, attributes);
  };
  const Attribute exact{"epsilon", 0.0};
  const Tensor x = Floats({1, 2, 2}, {1, 2, 3, 4});
  const Tensor means = Floats({2}, {1, 3});
  ExpectEqual(normalize(15, x, means, {exact}), Floats({1, 2, 2}, {4, 6, 4, 6}));
  ExpectEqual(normalize(9, x.Reshaped({2, 2}), means, {exact}), Floats({2, 2}, {4, 2, 8, 6}));
  ExpectEqual(normalize(9, means, Floats({1}, {1}), {exact}), Floats({2}, {4, 8}));
  ExpectEqual(normalize(7, x, x.Reshaped({2, 2}), {exact, {"spatial", 0}}),
              Floats({1, 2, 2}, {4, 4, 4, 4}));
  EXPECT_ERROR(normalize(15, x, Floats({1}, {0}), {}), "2 channels");
}

TEST_CASE("LpNormalization takes magnitudes and leaves a zero vector alone") {
  ExpectEqual(RunOperator("LpNormalization", 1, {Floats({2, 2}, {-1, 3, 0, 0})}, {{"p", 1}}),
              Floats({2, 2}, {-0.25f, 0.75f, 0, 0}));
}

TEST_CASE("An LRN of even size reaches further ahead than behind") {
  ExpectClose(RunOperator("LRN", 13, {Floats({1, 3, 1}, {1, 2, 3})},
                          {{"size", 2}, {"alpha", 2.0}, {"beta", 1.0}}),
              Floats({1, 3, 1}, {1.0f / 6, 2.0f / 14, 3.0f / 10}));
}

}  // namespace
}  // namespace sanderling
