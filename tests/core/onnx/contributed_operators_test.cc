// The edges and the errors of onnxruntime's rarer operators. The differential test has the rest.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <string>
#include <vector>

#include "base/format.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

Tensor Microsoft(const char* op, const Tensors& inputs, const AttributeList& attributes = {}) {
  return RunOperator(Format("com.microsoft.{}", op), 1, inputs, attributes);
}

TEST_CASE("a retired operator loads under any opset") {
  const Tensor image = Floats({1, 2, 1, 2}, {2, 4, 6, 8});
  for (const int opset : {1, 8, 21}) {
    ExpectEqual(RunOperator("ImageScaler", opset, {image},
                            {{"scale", 0.5}, {"bias", std::vector<float>{1, -1}}}),
                Floats({1, 2, 1, 2}, {2, 3, 2, 3}));
  }
  ExpectEqual(RunOperator("ImageScaler", 8, {image}), image);
  ExpectEqual(RunOperator("MemcpyToHost", 21, {image}), image);
  EXPECT_ERROR(RunOperator("ImageScaler", 8, {image}, {{"bias", std::vector<float>{1, 2, 3}}}),
               "2 channels");
}

TEST_CASE("Crop stays inside its image") {
  const auto crop = [](const Ints& border, const Ints& scale) {
    return RunOperator("Crop", 8, {Floats({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6})},
                       {{"border", border}, {"scale", scale}});
  };
  ExpectEqual(crop({1, 0, 0, 1}, {}), Floats({1, 1, 1, 2}, {2, 3}));
  ExpectEqual(crop({2, 0, 0, 0}, {2, 1}), Floats({1, 1, 2, 1}, {3, 6}));
  EXPECT_ERROR(crop({2, 0, 2, 0}, {}), "Crop");
  EXPECT_ERROR(crop({2, 0, 0, 0}, {2, 2}), "Crop");
  EXPECT_ERROR(crop({-1, 0, 0, 0}, {}), "is -1");
  EXPECT_ERROR(crop({1, 0}, {}), "4 elements");
}

TEST_CASE("Inverse pivots, and has no finite answer for a singular matrix") {
  ExpectEqual(Microsoft("Inverse", {Floats({2, 2, 2}, {0, 2, 4, 0, 1, 1, 0, 1})}),
              Floats({2, 2, 2}, {0, 0.25, 0.5, 0, 1, -1, 0, 1}));
  ExpectEqual(Microsoft("Inverse", {Floats({3, 0, 0}, {})}), Floats({3, 0, 0}, {}));
  for (const double x : NumbersOf(Microsoft("Inverse", {Floats({2, 2}, {1, 2, 2, 4})}))) {
    CHECK(!std::isfinite(x));
  }
  EXPECT_ERROR(Microsoft("Inverse", {RandomFloats({2, 3}, 1)}), "square");
}

TEST_CASE("CDist is never negative or NaN for points that coincide") {
  const Tensor points = RandomTensor(kFloat32, {20, 7}, 1, 100, 101);
  for (const double x :
       NumbersOf(Microsoft("CDist", {points, points}, {{"metric", "euclidean"}}))) {
    CHECK(x >= 0);
  }
  ExpectEqual(Microsoft("CDist", {Floats({1, 2}, {0, 1}), Floats({2, 2}, {3, 5, 0, 1})}),
              Floats({1, 2}, {25, 0}));
  EXPECT_ERROR(Microsoft("CDist", {points, points}, {{"metric", "cosine"}}), "cosine");
}

TEST_CASE("Tokenizer pads its rows, which are empty if no text has a token") {
  const auto words = [](const std::vector<std::string>& texts, int mark) {
    return Microsoft(
        "Tokenizer", {Strings({std::ssize(texts)}, texts)},
        {{"tokenexp", "[a-zé]+"}, {"mincharnum", 2}, {"mark", mark}, {"pad_value", "#"}});
  };
  ExpectEqual(words({"a small bird", "é!"}, 0), Strings({2, 2}, {"small", "bird", "#", "#"}));
  ExpectEqual(words({"", "éé"}, 1), Strings({2, 3}, {"\2", "\3", "#", "\2", "éé", "\3"}));
  ExpectEqual(words({"?", ""}, 1), Strings({2, 0}, {}));
  ExpectEqual(words({}, 0), Strings({0, 0}, {}));
  EXPECT_ERROR(Microsoft("Tokenizer", {Strings({1}, {"a"})},
                         {{"mincharnum", 1}, {"mark", 0}, {"pad_value", ""}}),
               "separators or tokenexp");
}

TEST_CASE("CropAndResize reads only pixels that are there") {
  const auto crop = [](const Tensor& image, const std::vector<float>& box, double index,
                       double rows) {
    return Microsoft("CropAndResize",
                     {image, Floats({1, 4}, box), Numbers(kInt32, {1}, {index}),
                      Numbers(kInt32, {2}, {rows, 3})},
                     {{"extrapolation_value", 9.0}});
  };
  const Tensor image = Floats({1, 1, 1, 2}, {2, 4});
  ExpectEqual(crop(image, {0, 0, 1, 1}, 0, 1), Floats({1, 1, 1, 3}, {2, 3, 4}));
  ExpectEqual(crop(image, {0, NAN, 1, INFINITY}, 0, 1), Floats({1, 1, 1, 3}, {9, 9, 9}));
  ExpectEqual(crop(Floats({1, 1, 0, 2}, {}), {0, 0, 0, 1}, 0, 1), Floats({1, 1, 1, 3}, {9, 9, 9}));
  EXPECT_ERROR(crop(image, {0, 0, 1, 1}, 1, 1), "the batch has 1");
  EXPECT_ERROR(crop(image, {0, 0, 1, 1}, 0, -1), "-1");
}

TEST_CASE("DynamicTimeWarping ends on an empty matrix, and on NaN") {
  ExpectEqual(Microsoft("DynamicTimeWarping", {Floats({0, 3}, {})}), Numbers(kInt32, {2, 0}, {}));
  ExpectEqual(Microsoft("DynamicTimeWarping", {Floats({3, 0}, {})}), Numbers(kInt32, {2, 0}, {}));
  ExpectEqual(Microsoft("DynamicTimeWarping", {Floats({2, 2}, {NAN, NAN, NAN, NAN})}),
              Numbers(kInt32, {2, 2}, {1, 1, 0, 1}));
  EXPECT_ERROR(Microsoft("DynamicTimeWarping", {RandomFloats({2, 2, 2}, 1)}), "one matrix");
}

TEST_CASE("UnfoldTensor needs room for one window") {
  EXPECT_ERROR(Microsoft("UnfoldTensor", {RandomFloats({2, 3}, 1)}, {{"size", 4}}), "out of range");
  EXPECT_ERROR(Microsoft("UnfoldTensor", {RandomFloats({3}, 1)}, {{"size", 0}}), "positive");
}

TEST_CASE("MatMulInteger16 is unsigned only if both operands are") {
  const Tensor large = Numbers(kUint16, {1, 1}, {65535});
  ExpectEqual(Microsoft("MatMulInteger16", {large, large}),
              Numbers(kUint32, {1, 1}, {65535.0 * 65535}));
  ExpectEqual(Microsoft("MatMulInteger16", {large, Numbers(kInt16, {1, 1}, {-2})}),
              Numbers(kInt32, {1, 1}, {-131070}));
}

TEST_CASE("channels-last operators leave no Transpose") {
  ModelWriter model;
  const ValueName scale = model.Constant(Floats({}, {0.05}));
  const ValueName zero = model.Constant(Numbers(kUint8, {}, {128}));
  const ValueName weights = model.Constant(RandomTensor(kUint8, {3, 4, 3, 3}, 1, 0, 255));
  const ValueName y = model.Add(
      "com.microsoft.QLinearConv",
      {model.Input(kUint8, {"n", "h", "w", 4}), scale, zero, weights, scale, zero, scale, zero},
      {{"channels_last", 1}});
  model.Output(model.Add("com.microsoft.NhwcMaxPool", {y}, {{"kernel_shape", Ints{2, 2}}}));
  const auto session = Load(model);
  CHECK(CountNodes(*session, "Transpose") == 0);
  CHECK(Run(*session, {RandomTensor(kUint8, {1, 6, 5, 4}, 2, 0, 255)})[0].shape() ==
        Shape{1, 3, 2, 3});
}

}  // namespace
}  // namespace sanderling
