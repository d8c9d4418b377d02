#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

// Compares with a sum over every value of every letter. Letter `a` has size 2, `b` 3, and so on.
void ExpectEinsum(const std::vector<std::string>& terms, const std::string& result) {
  std::map<char, int64_t> place;
  const auto size = [](char letter) -> int64_t { return letter - 'a' + 2; };
  const auto shape_of = [&](const std::string& term) {
    Shape shape;
    for (const char letter : term) shape.push_back(size(letter));
    return shape;
  };
  const auto element = [&](const Tensor& tensor, const std::string& term) -> int64_t& {
    int64_t offset = 0;
    for (const char letter : term) offset = offset * size(letter) + place[letter];
    return tensor.data<int64_t>()[offset];
  };
  Tensors inputs;
  std::string equation;
  for (const std::string& term : terms) {
    equation += (inputs.empty() ? "" : ", ") + term;
    inputs.push_back(RandomTensor(ElementType::kInt64, shape_of(term), inputs.size(), -9, 9));
    for (const char letter : term) place[letter] = 0;
  }
  const Tensor expected = Tensor::Zeros(ElementType::kInt64, shape_of(result));
  for (bool more = true; more;) {
    int64_t product = 1;
    for (size_t i = 0; i < terms.size(); ++i) product *= element(inputs[i], terms[i]);
    element(expected, result) += product;
    more = false;
    for (auto& [letter, index] : place) {
      index = (index + 1) % size(letter);
      more = index != 0;
      if (more) break;
    }
  }
  CAPTURE(equation, result);
  ExpectEqual(RunOperator("Einsum", 12, inputs, {{"equation", equation + "->" + result}}),
              expected);
}

Tensor RunDeclared(const char* equation, const Tensors& inputs) {
  ModelWriter model;
  ValueNames names;
  for (const Tensor& input : inputs) names.push_back(model.InputLike(input));
  model.Output(model.Add("Einsum", names, {{"equation", equation}}));
  return Run(model, inputs)[0];
}

TEST_CASE("Einsum agrees with its definition") {
  ExpectEinsum({"ab", "cb"}, "ca");
  ExpectEinsum({"acbd", "aebd"}, "abce");
  ExpectEinsum({"abcd", "dbe"}, "eac");
  ExpectEinsum({"ab", "bc", "cd"}, "da");
  ExpectEinsum({"ab", "ac", "ad"}, "bd");
  ExpectEinsum({"a", "b"}, "ba");
  ExpectEinsum({"ab", "ba"}, "ab");
  ExpectEinsum({"bab", "ccc"}, "cb");
  ExpectEinsum({"abab"}, "");
  ExpectEinsum({"", "ab"}, "b");
}

TEST_CASE("Einsum broadcasts ellipses and axes of size 1, and sorts an implied result") {
  const Tensor matrix = Floats({2, 2}, {1, 2, 3, 4});
  ExpectEqual(RunDeclared("...i,...i", {Floats({2, 1, 2}, {1, 0, 0, 1}), matrix}),
              Floats({2, 2}, {1, 3, 2, 4}));
  ExpectEqual(RunDeclared("ij,jk", {Floats({1, 1}, {2}), matrix}), Floats({1, 2}, {8, 12}));
  ExpectEqual(RunDeclared("aB", {matrix}), Floats({2, 2}, {1, 3, 2, 4}));
  ExpectEqual(RunDeclared("ijk,jk", {Floats({2, 0, 3}, {}), Floats({0, 3}, {})}),
              Floats({2}, {0, 0}));
}

TEST_CASE("Einsum names what does not fit") {
  const Tensor x = RandomFloats({2, 3}, 1);
  EXPECT_ERROR(RunDeclared("ij,jk", {x}), "one term for each");
  EXPECT_ERROR(RunDeclared("ijk", {x}), "does not fit an input with 2 axes");
  EXPECT_ERROR(RunDeclared("i.", {x}), "only letters");
  EXPECT_ERROR(RunDeclared("ij->ik", {x}), "each letter of the result");
  EXPECT_ERROR(RunDeclared("ij,ji", {x, x}), "broadcast");
}

TEST_CASE("Det pivots, and knows singular and empty matrices") {
  ExpectEqual(RunOperator("Det", 22, {Floats({2, 2, 2}, {0, 2, 3, 1, 1, 2, 2, 4})}),
              Floats({2}, {-6, 0}));
  ExpectEqual(RunOperator("Det", 22, {Floats({0, 0}, {})}), Floats({}, {1}));
  EXPECT_ERROR(RunOperator("Det", 22, {RandomFloats({2, 3}, 1)}), "square");
}

TEST_CASE("GroupedMatMul multiplies each row by the matrices that it selects") {
  // More rows for each group than one block takes.
  const Tensor x = RandomFloats({300, 70}, 1);
  const Tensor weights = RandomFloats({2, 70, 70}, 2);
  const Tensor groups = RandomTensor(ElementType::kInt32, {300, 2}, 3, 0, 1);
  const Tensor all = RunOperator("Einsum", 12, {x, weights}, {{"equation", "mk,gkn->mgn"}});
  ExpectClose(RunOperator("GroupedMatMul", 29, {x, weights, groups}),
              RunOperator("GatherND", 29, {all, groups.Reshaped({300, 2, 1})}, {{"batch_dims", 1}}),
              {1e-4, 1e-5});
  EXPECT_ERROR(
      RunOperator("GroupedMatMul", 29, {RandomFloats({1, 70}, 1), weights, Int64s({1, 1}, {-1})}),
      "no group -1 among 2");
}

}  // namespace

}  // namespace sanderling
