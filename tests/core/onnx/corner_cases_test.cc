// Small valid models whose meaning is easy to get wrong, with and without optimisation.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <utility>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

OptimizationLevel EachLevel() {
  return GENERATE(OptimizationLevel::kDisabled, OptimizationLevel::kAll);
}

Tensor Line(const std::vector<float>& values) { return Floats({1, 1, std::ssize(values)}, values); }

void ExpectOutputs(Session& session, const Tensors& inputs, const Tensors& expected) {
  const Tensors outputs = Run(session, inputs);
  REQUIRE(outputs.size() == expected.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    CAPTURE(i);
    ExpectClose(outputs[i], expected[i]);
  }
}

TEST_CASE("Automatic padding follows the size of each run") {
  ModelWriter model(22);
  const ValueName x = model.Input(kFloat32, {1, 1, "n"});
  for (const char* side : {"SAME_UPPER", "SAME_LOWER"}) {
    AttributeList window = {{"auto_pad", side}, {"kernel_shape", Ints{3}}, {"strides", Ints{2}}};
    model.Output(model.Add("Conv", {x, model.Constant(Line({1, 1, 1}))}, window));
    model.Output(model.Add("MaxPool", {x}, window));
    window.emplace_back("count_include_pad", 1);
    model.Output(model.Add("AveragePool", {x}, window));
  }
  const auto session = Load(model, EachLevel());
  ExpectOutputs(
      *session, {Line({3, 6, 9, 12})},
      {Line({18, 21}), Line({9, 12}), Line({6, 7}), Line({9, 27}), Line({6, 12}), Line({3, 9})});
  ExpectOutputs(
      *session, {Line({3, 6, 9})},
      {Line({9, 15}), Line({6, 9}), Line({3, 5}), Line({9, 15}), Line({6, 9}), Line({3, 5})});
}

TEST_CASE("ceil_mode keeps a last window only if it starts on the data") {
  const auto pooled = [](const char* op, const Tensor& x) {
    return RunOperator(
        op, 22, {x},
        {{"kernel_shape", Ints{2}}, {"strides", Ints{2}}, {"pads", Ints{0, 1}}, {"ceil_mode", 1}});
  };
  for (const auto& [op, first] :
       {std::pair{"MaxPool", 4.f}, {"AveragePool", 3.5f}, {"LpPool", 5.f}}) {
    ExpectClose(pooled(op, Line({3, 4})), Line({first}));
    ExpectClose(pooled(op, Line({3, 4, 2})), Line({first, 2}));
  }
}

TEST_CASE("Each bound of Clip may be omitted") {
  ModelWriter model;
  const ValueName x = model.Input(kFloat32, {1, 1, 2});
  const ValueName one = model.Constant(Floats({}, {1}));
  for (const ValueNames& inputs : {ValueNames{x, "", one}, {x, one}, {x, one, ""}, {x}}) {
    model.Output(model.Add("Clip", inputs));
  }
  ExpectOutputs(*Load(model, EachLevel()), {Line({-3, 3})},
                {Line({-3, 1}), Line({1, 3}), Line({1, 3}), Line({-3, 3})});
}

TEST_CASE("Resizes that differ only in their coordinates stay apart") {
  ModelWriter model(11);
  const ValueName x = model.Input(kFloat32, {1, 1, 2});
  // In opset 11 an empty tensor stands for an omitted input.
  const ValueName none = model.Constant(Floats({0}, {}));
  for (const int64_t size : {4, 1}) {
    for (const char* mode : {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"}) {
      model.Output(model.Add("Resize", {x, none, none, model.Constant(Int64s({1, 1, size}))},
                             {{"mode", "linear"}, {"coordinate_transformation_mode", mode}}));
    }
  }
  ExpectOutputs(*Load(model, EachLevel()), {Line({0, 12})},
                {Line({0, 3, 9, 12}), Line({0, 3, 9, 12}), Line({0, 4, 8, 12}),
                 Line({0, 6, 12, 12}), Line({6}), Line({0}), Line({0}), Line({0})});
}

TEST_CASE("A product over an empty axis shows nothing of the run before") {
  ModelWriter model;
  const ValueName a = model.Input(kFloat32, {1, "k"});
  const ValueName b = model.Input(kFloat32, {"k", 2});
  model.Output(model.Add("Abs", {model.Add("MatMul", {a, b})}));
  model.Output(model.Add("Gemm", {a, b, model.Constant(Floats({2}, {5, 6}))}));
  model.Output(model.Add("Einsum", {a, b}, {{"equation", "ik,kj->ij"}}));
  const auto session = Load(model, EachLevel());
  const auto row = [](float left, float right) { return Floats({1, 2}, {left, right}); };
  ExpectOutputs(*session, {Floats({1, 1}, {2}), row(3, 4)}, {row(6, 8), row(11, 14), row(6, 8)});
  ExpectOutputs(*session, {Floats({1, 0}, {}), Floats({0, 2}, {})},
                {row(0, 0), row(5, 6), row(0, 0)});
}

TEST_CASE("A Transpose that moves nothing does not transpose an operand") {
  ModelWriter model;
  const ValueName x =
      model.Add("Transpose", {model.Input(kFloat32, {2, 2})}, {{"perm", Ints{0, 1}}});
  const ValueName weights = model.Constant(Floats({2, 2}, {1, 10, 0, 1}));
  for (const ValueNames& operands : {ValueNames{x, weights}, {weights, x}}) {
    model.Output(
        model.Add("Add", {model.Add("MatMul", operands), model.Constant(Floats({2}, {0, 100}))}));
  }
  ExpectOutputs(*Load(model, EachLevel()), {Floats({2, 2}, {1, 2, 3, 4})},
                {Floats({2, 2}, {1, 112, 3, 134}), Floats({2, 2}, {31, 142, 3, 104})});
}

TEST_CASE("Under allowzero, a 0 in the last of two Reshapes is a size") {
  ModelWriter model;
  const ValueName x = model.Input(kFloat32, {2, "n", 3});
  const ValueName first = model.Add("Reshape", {x, model.Constant(Int64s({6, -1}))});
  model.Output(model.Add("Reshape", {first, model.Constant(Int64s({0, 5}))}, {{"allowzero", 1}}));
  ExpectOutputs(*Load(model, EachLevel()), {Floats({2, 0, 3}, {})}, {Floats({0, 5}, {})});
}

TEST_CASE("A spelled-out layer norm of a vector tells its data from its scale") {
  ModelWriter model(13);
  const ValueName x = model.Input(kFloat32, {2});
  const auto mean = [&](const ValueName& y) {
    return model.Add("ReduceMean", {y}, {{"axes", Ints{-1}}});
  };
  const auto number = [&](float value) { return model.Constant(Floats({}, {value})); };
  const ValueName centered = model.Add("Sub", {x, mean(x)});
  const ValueName variance = mean(model.Add("Pow", {centered, number(2)}));
  const ValueName normed = model.Add(
      "Div", {centered, model.Add("Sqrt", {model.Add("Add", {variance, number(1e-9f)})})});
  const ValueName scaled = model.Add("Mul", {model.Input(kFloat32, {2}), normed});
  model.Output(model.Add("Add", {model.Constant(Floats({2}, {10, 20})), scaled}));
  ExpectOutputs(*Load(model, EachLevel()), {Floats({2}, {5, 1}), Floats({2}, {2, 3})},
                {Floats({2}, {12, 17})});
}

TEST_CASE("Integers beyond 2^53 fold as exactly as they run") {
  constexpr int64_t kLarge = (int64_t{1} << 60) + 1;
  ModelWriter model;
  const Tensor x = Int64s({kLarge, -kLarge});
  const ValueName divisors = model.Constant(Int64s({1, 4}));
  for (const ValueName& operand : {model.InputLike(x), model.Constant(x)}) {
    for (const char* op : {"Div", "Mod", "Mul"}) model.Output(model.Add(op, {operand, divisors}));
  }
  const Tensors expected = {Int64s({kLarge, -kLarge / 4}), Int64s({0, 3}),
                            Int64s({kLarge, -4 * kLarge})};
  const Tensors outputs = Run(model, {x}, EachLevel());
  for (size_t i = 0; i < outputs.size(); ++i) ExpectEqual(outputs[i], expected[i % 3]);
}

}  // namespace
}  // namespace sanderling
