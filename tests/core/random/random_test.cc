#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <cstdint>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

constexpr int64_t kCount = 20000;

// The share of `values` up to `limit` must be within five standard errors of `share`.
void ExpectShareUpTo(const Tensor& values, double limit, double share) {
  const auto hits = std::ranges::count_if(NumbersOf(values), [&](double x) { return x <= limit; });
  CAPTURE(limit, share, hits);
  CHECK(std::abs(static_cast<double>(hits) / kCount - share) <=
        5 * std::sqrt(share * (1 - share) / kCount));
}

Tensor Filled(double value) {
  return Numbers(ElementType::kFloat32, {kCount}, std::vector<double>(kCount, value));
}

TEST_CASE("random numbers have their distributions") {
  const ElementType type =
      GENERATE(ElementType::kFloat32, ElementType::kFloat64, ElementType::kFloat16);
  const Tensor uniform = RunOperator(
      "RandomUniform", 22, {},
      {{"shape", Ints{kCount}}, {"dtype", type}, {"low", -1.0}, {"high", 3.0}, {"seed", 1.0}});
  const Tensor normal = RunOperator("RandomNormalLike", 22, {uniform},
                                    {{"mean", 1.0}, {"scale", 2.0}, {"seed", 2.0}});
  CHECK(uniform.type() == type);
  CHECK(normal.type() == type);
  for (const double x : {-1.5, -0.5, 0.0, 1.0, 2.5, 3.0, 6.0}) {
    ExpectShareUpTo(uniform, x, std::clamp((x + 1) / 4, 0.0, 1.0));
    ExpectShareUpTo(normal, x, std::erfc((1 - x) / 2 / std::sqrt(2.0)) / 2);
  }
}

TEST_CASE("Bernoulli gives ones as often as asked") {
  const double chance = GENERATE(0.0, 0.2, 1.0);
  ExpectShareUpTo(RunOperator("Bernoulli", 22, {Filled(chance)}, {{"seed", 3.0}}), 0, 1 - chance);
}

TEST_CASE("Multinomial follows large logits and never draws an impossible class") {
  const Tensor logits = Floats({1, 4}, {-INFINITY, 1000, 1000 + std::log(3.0F), -INFINITY});
  const Tensor draws =
      RunOperator("Multinomial", 7, {logits}, {{"sample_size", kCount}, {"seed", 4.0}});
  CHECK(draws.type() == ElementType::kInt32);
  ExpectShareUpTo(draws, 0, 0);
  ExpectShareUpTo(draws, 1, 0.25);
  ExpectShareUpTo(draws, 2, 1);
  EXPECT_ERROR(RunOperator("Multinomial", 7, {Floats({1, 2}, {0, NAN})}), "no NaN");
}

TEST_CASE("Dropout drops and scales only in training") {
  const auto run = [](bool training) {
    return RunOperator("Dropout", 22, {Filled(3), Tensor::Scalar(0.25F), Tensor::Scalar(training)},
                       {{"seed", 5}}, 2);
  };
  ExpectEqual(run(false)[0], Filled(3));
  const Tensors trained = run(true);
  ExpectShareUpTo(trained[1], 0, 0.25);
  std::vector<double> expected = NumbersOf(trained[1]);
  for (double& kept : expected) kept *= 4;
  ExpectEqual(trained[0], Numbers(ElementType::kFloat32, {kCount}, expected));
}

TEST_CASE("a seed fixes the series of a session's runs, and nothing else repeats") {
  ModelWriter model;
  model.Output(model.Add("RandomUniform", {}, {{"shape", Ints{8}}, {"seed", 6.0}}));
  for (int i = 0; i < 2; ++i) model.Output(model.Add("RandomUniform", {}, {{"shape", Ints{8}}}));
  const auto session = Load(model);
  const Tensors first = Run(*session, {});
  const Tensors again = Run(model, {});
  ExpectEqual(again[0], first[0]);
  CHECK_FALSE(Identical(Run(*session, {})[0], first[0]));
  CHECK_FALSE(Identical(again[1], first[1]));
  CHECK_FALSE(Identical(first[2], first[1]));
}

}  // namespace

}  // namespace sanderling
