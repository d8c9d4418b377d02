// Models as real tools write them, which stray from ONNX where onnxruntime lets them.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <utility>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

OptimizationLevel EachLevel() {
  return GENERATE(OptimizationLevel::kDisabled, OptimizationLevel::kBasic, OptimizationLevel::kAll);
}

Tensor Line(const std::vector<float>& values) { return Floats({1, 1, std::ssize(values)}, values); }

TEST_CASE("align_corners keeps both ends where the scale gives a fractional size") {
  const auto resized = [](float scale) {
    return RunOperator("Resize", 17, {Line({0, 6, 12, 18, 24}), {}, Floats({3}, {1, 1, scale})},
                       {{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}});
  };
  ExpectClose(resized(0.5f), Line({0, 24}));
  ExpectClose(resized(1.5f), Line({0, 4, 8, 12, 16, 20, 24}));
}

TEST_CASE("A Loop's counter and condition have the ranks that its body declares") {
  const bool is_vector = GENERATE(false, true);
  const DeclaredShape declared = is_vector ? DeclaredShape{1} : DeclaredShape();
  ModelWriter model(13);
  const ValueName x = model.Input(kFloat32, {"n"});
  GraphWriter body = model.Subgraph();
  const ValueName counter = body.Input(kInt64, declared);
  const ValueName condition = body.Input(kBool, declared);
  body.Output(body.Add("Identity", {condition}));
  body.Output(body.Add("Gather", {x, counter}));
  body.Output(body.Add("Not", {condition}));
  for (const ValueName& rows :
       model.AddNode("Loop", {model.Constant(Int64s({2}))}, {{"body", body}}, 2)) {
    model.Output(rows);
  }
  const Tensors outputs = Run(model, {Floats({3}, {5, 6, 7})}, EachLevel());
  const Shape shape = is_vector ? Shape{2, 1} : Shape{2};
  ExpectEqual(outputs[0], Floats(shape, {5, 6}));
  ExpectEqual(outputs[1], Tensor::Zeros(kBool, shape));
}

TEST_CASE("The rows of an idle Loop join those of another") {
  ModelWriter model(13);
  const ValueName width = model.Input(kInt64, {1});
  const ValueName row = model.Constant(Floats({3}, {1, 2, 3}));
  ValueNames stacks;
  for (int i = 0; i < 2; ++i) {
    GraphWriter body = model.Subgraph();
    body.Input(kInt64, {});
    body.Output(body.Add("Identity", {body.Input(kBool, {})}));
    // A state has no known rank, so only the declaration tells that of the rows.
    const ValueName state = body.Input(kFloat32, {3});
    body.Output(body.Add("Identity", {state}));
    body.Output(body.Add("Slice", {state, model.Constant(Int64s(Ints{0})), width}), kFloat32,
                {"w"});
    stacks.push_back(
        model.AddNode("Loop", {model.Input(kInt64, {}), "", row}, {{"body", body}}, 2)[1]);
  }
  model.Output(model.Add("Concat", stacks, {{"axis", 0}}));
  const auto session = Load(model, EachLevel());
  for (const int64_t first : {0, 1, 2}) {
    ExpectEqual(Run(*session, {Int64s({2}), Int64s({}, {first}), Int64s({}, {2 - first})})[0],
                Floats({2, 2}, {1, 2, 1, 2}));
  }
}

TEST_CASE("An empty input of Concat has no say in the other sizes") {
  ModelWriter model;
  const ValueName joined =
      model.Add("Concat", {model.Input(kFloat32, {"n", "a"}), model.Input(kFloat32, {"m", "b"})},
                {{"axis", 0}});
  model.Output(joined);
  model.Output(model.Add("Shape", {joined}));
  const auto session = Load(model, EachLevel());
  const Tensor full = Floats({1, 2}, {3, 4});
  const Tensor empty = Floats({0, 5}, {});
  for (const Tensors& parts : {Tensors{full, empty}, Tensors{empty, full}}) {
    const Tensors outputs = Run(*session, parts);
    ExpectEqual(outputs[0], full);
    ExpectEqual(outputs[1], Int64s({1, 2}));
  }
  EXPECT_ERROR(Run(*session, {full, Floats({1, 0}, {})}), "input 1 has size 0 along axis 1");
}

TEST_CASE("A decoder's first past may have another batch size") {
  ModelWriter model(23);
  const ValueName x = model.Input(kFloat32, {"batch", 1, 1, 2});
  const ValueName past = model.Input(kFloat32, {"batch", 1, "past", 2});
  const ValueName present = model.Add("Concat", {past, x}, {{"axis", 2}});
  model.Output(model.Add("Attention", {x, present, present}));
  model.Output(present);
  const Tensor tokens = RandomFloats({3, 1, 1, 2}, 1);
  for (const Tensor& output : Run(model, {tokens, Floats({1, 1, 0, 2}, {})}, EachLevel())) {
    ExpectClose(output, tokens);
  }
}

TEST_CASE("A pooling window may be larger than its input") {
  const auto pooled = [](const char* op, int opset, int64_t stride, AttributeList attributes = {}) {
    attributes.emplace_back("kernel_shape", Ints{4});
    attributes.emplace_back("strides", Ints{stride});
    return RunOperator(op, opset, {Line({2, 6})}, attributes);
  };
  ExpectClose(pooled("MaxPool", 11, 4), Line({6}));
  ExpectClose(pooled("AveragePool", 11, 3), Line({4}));
  ExpectClose(pooled("AveragePool", 11, 4, {{"count_include_pad", 1}}), Line({2}));
  ExpectClose(pooled("AveragePool", 19, 4, {{"count_include_pad", 1}}), Line({4}));
  ExpectClose(pooled("MaxPool", 11, 2), Line({}));
  EXPECT_ERROR(pooled("MaxPool", 11, 1), "the window spans 4");
}

TEST_CASE("Einsum and Conv take operands whose ranks change from run to run") {
  ModelWriter model;
  const ValueName x = model.UnrankedInput(kFloat32);
  const ValueName y = model.UnrankedInput(kFloat32);
  model.Output(model.Add("Einsum", {x, y}, {{"equation", "i...j,k...j->j...k"}}));
  model.Output(model.Add("Conv", {x, y}));
  const auto session = Load(model, EachLevel());
  for (const Shape& shape : {Shape{2, 3, 2}, Shape{2, 3, 1, 2}, Shape{2, 3, 2, 1, 2}}) {
    const Tensors inputs{RandomFloats(shape, 1), RandomFloats(shape, 2)};
    ModelWriter ranked;
    const ValueNames names{ranked.InputLike(inputs[0]), ranked.InputLike(inputs[1])};
    ranked.Output(ranked.Add("Einsum", names, {{"equation", "i...j,k...j->j...k"}}));
    ranked.Output(ranked.Add("Conv", names));
    const Tensors expected = Run(ranked, inputs);
    const Tensors outputs = Run(*session, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) ExpectClose(outputs[i], expected[i]);
  }
}

TEST_CASE("A norm of mixed types answers in the type of its scale") {
  const auto [data, scale] =
      GENERATE(std::pair(kFloat16, kFloat32), std::pair(kFloat32, kFloat16),
               std::pair(kFloat64, kBfloat16), std::pair(kFloat16, kFloat64));
  for (const char* op : {"RMSNormalization", "SimplifiedLayerNormalization"}) {
    ExpectClose(RunOperator(op, 23, {Numbers(data, {2}, {4, -4}), Numbers(scale, {2}, {2, 3})}),
                Numbers(scale, {2}, {2, -3}));
  }
}

TEST_CASE("Errors show shapes as the model has them") {
  ModelWriter model;
  const auto convolved = [&] {
    return model.Add("Conv", {model.Input(kFloat32, {1, "c", "h", "w"}),
                              model.Constant(RandomFloats({5, 4, 3, 3}, 1))});
  };
  const ValueName first = convolved();
  model.Output(model.Add("Concat", {first, convolved()}, {{"axis", 1}}));
  const auto session = Load(model, EachLevel());
  const Tensor image = RandomFloats({1, 4, 6, 6}, 2);
  EXPECT_ERROR(Run(*session, {image, RandomFloats({1, 3, 6, 7}, 3)}),
               "(inputs float32[1,3,6,7], float32[5,4,3,3])");
  EXPECT_ERROR(
      Run(*session, {image, RandomFloats({1, 4, 6, 9}, 3)}),
      "along axis 3, but an earlier one has 4 (inputs float32[1,5,4,4], float32[1,5,4,7])");
}

}  // namespace
}  // namespace sanderling
