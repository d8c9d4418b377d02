#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <cstdint>

#include "support/run_model.h"

namespace sanderling {
namespace {

const Tensor& Ramp() {
  static const Tensor kRamp = Floats({1, 1, 3, 4}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  return kRamp;
}

TEST_CASE("sampling on the identity grid gives the image, in every mode") {
  const char* mode = GENERATE("linear", "nearest", "cubic");
  const int align = GENERATE(0, 1);
  const Tensor image = RandomFloats({1, 2, 33, 35}, 1);
  const Tensor grid =
      RunOperator("AffineGrid", 20, {Floats({1, 2, 3}, {1, 0, 0, 0, 1, 0}), Int64s({1, 2, 33, 35})},
                  {{"align_corners", align}});
  ExpectClose(
      RunOperator("GridSample", 20, {image, grid}, {{"mode", mode}, {"align_corners", align}}),
      image, {0, 2e-5});
}

TEST_CASE("GridSample stays on the image at coordinates that are not finite") {
  const Tensor line = TensorOf<int32_t>({1, 1, 3}, {5, 6, 7});
  const Tensor grid = Floats({1, 4, 1}, {-INFINITY, INFINITY, 1e30F, NAN});
  const auto run = [&](const char* edge) {
    return RunOperator("GridSample", 22, {line, grid}, {{"padding_mode", edge}});
  };
  ExpectEqual(run("zeros"), TensorOf<int32_t>({1, 1, 4}, {0, 0, 0, 0}));
  ExpectEqual(run("border"), TensorOf<int32_t>({1, 1, 4}, {5, 7, 7, 5}));
  for (const double value : NumbersOf(run("reflection"))) CHECK((value >= 5 && value <= 7));
}

TEST_CASE("GridSample picks the nearest string") {
  ExpectEqual(RunOperator("GridSample", 22,
                          {Strings({1, 1, 2}, {"a", "b"}), Floats({1, 3, 1}, {0.5, 3, -0.5})},
                          {{"mode", "nearest"}}),
              Strings({1, 1, 3}, {"b", "", "a"}));
}

TEST_CASE("DeformConv without displacement is Conv") {
  const Tensor x = RandomFloats({2, 4, 5, 4, 3}, 1);
  const Tensor weights = RandomFloats({6, 2, 3, 2, 1}, 2);
  const Tensor bias = RandomFloats({6}, 3);
  AttributeList attributes{
      {"group", 2}, {"strides", Ints{2, 1, 1}}, {"pads", Ints{1, 0, 0, 1, 0, 0}}};
  const Tensor expected = RunOperator("Conv", 22, {x, weights, bias}, attributes);
  attributes.emplace_back("offset_group", 4);
  const Tensor offsets = Tensor::Zeros(ElementType::kFloat32, {2, 4 * 6 * 3, 3, 3, 3});
  ExpectClose(RunOperator("DeformConv", 22, {x, weights, offsets, bias}, attributes), expected,
              {1e-5, 1e-5});
  EXPECT_ERROR(RunOperator("DeformConv", 22, {x, weights, x}, attributes),
               "the offsets must have the shape");
}

TEST_CASE("MaxRoiPool takes whole pixels, and gives 0 off the image") {
  ExpectEqual(
      RunOperator("MaxRoiPool", 22, {Ramp(), Floats({2, 5}, {0, 0, 0, 6, 2, 0, 4, 4, 10, 4})},
                  {{"pooled_shape", Ints{1, 2}}, {"spatial_scale", 0.5}}),
      Floats({2, 1, 1, 2}, {5, 7, 11, 0}));
}

TEST_CASE("RoiAlign shifts by half a pixel only from opset 16 on") {
  const Tensors inputs{Ramp(), Floats({1, 4}, {1, 1, 2, 2}), Int64s({0})};
  ExpectClose(RunOperator("RoiAlign", 10, inputs), Floats({1, 1, 1, 1}, {7.5}));
  ExpectClose(RunOperator("RoiAlign", 16, inputs), Floats({1, 1, 1, 1}, {5}));
}

TEST_CASE("regions may be none or vast, but not absurd") {
  const auto run = [](float corner, int64_t image) {
    return RunOperator("RoiAlign", 22,
                       {Ramp(), Floats({1, 4}, {0, 0, corner, corner}), Int64s({image})},
                       {{"mode", "max"}});
  };
  ExpectEqual(run(1e5, 0), Floats({1, 1, 1, 1}, {11}));
  EXPECT_ERROR(run(NAN, 0), "far from any image");
  EXPECT_ERROR(run(1, 1), "region 0 is in image 1");
  ExpectEqual(RunOperator("RoiAlign", 22, {Ramp(), Floats({0, 4}, {}), Int64s({})}),
              Floats({0, 1, 1, 1}, {}));
}

TEST_CASE("NonMaxSuppression breaks ties by position, skips NaN, and may pick nothing") {
  const Tensor boxes = Floats({1, 4, 4}, {0, 0, 1, 1, 1, 1, 0, 0, 5, 5, 6, 6, 8, 8, 9, 9});
  const Tensor scores = Floats({1, 1, 4}, {1, 1, NAN, 2});
  ExpectEqual(RunOperator("NonMaxSuppression", 11, {boxes, scores, Int64s({INT64_MAX})}),
              Int64s({2, 3}, {0, 0, 3, 0, 0, 0}));
  ExpectEqual(RunOperator("NonMaxSuppression", 11, {boxes, scores}), Int64s({0, 3}, {}));
  ExpectEqual(RunOperator("NonMaxSuppression", 11,
                          {Floats({1, 0, 4}, {}), Floats({1, 2, 0}, {}), Int64s({3})}),
              Int64s({0, 3}, {}));
}

}  // namespace

}  // namespace sanderling
