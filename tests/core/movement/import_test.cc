#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <numeric>
#include <random>
#include <string>

#include "ops/indexing/gather.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/shapes/range.h"
#include "ops/shapes/shape_queries.h"
#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

Tensor Counting(const Shape& shape) {
  std::vector<float> values(shape.Count());
  std::iota(values.begin(), values.end(), 1);
  return Floats(shape, values);
}

Tensor List(const Ints& values) { return Int64s(values); }

// The index that a padded axis reads, or -1 for the constant.
int64_t PaddedIndex(const std::string& mode, int64_t index, int64_t size, int64_t before,
                    int64_t after) {
  const int64_t first = std::max<int64_t>(-before, 0);
  const int64_t kept = size - first - std::max<int64_t>(-after, 0);
  index -= std::max<int64_t>(before, 0);
  if (mode == "constant") return index >= 0 && index < kept ? first + index : -1;
  if (mode == "edge" || kept == 1) return first + std::clamp<int64_t>(index, 0, kept - 1);
  const int64_t period = mode == "wrap" ? kept : 2 * (kept - 1);
  index = (index % period + period) % period;
  return first + (index < kept ? index : period - index);
}

TEST_CASE("Exporters' shape arithmetic gives symbolic shapes") {
  Graph graph;
  Builder builder;
  const Dim batch = Dim::Symbol("batch", 0);
  const Dim tokens = Dim::Symbol("tokens", 1);
  const Wire x = graph.AddInput(Fact(kFloat32, {batch, tokens, 12}), "x");
  const Wire count = Selected(builder, SizesOf(builder, x), 0, 1);
  const Wire length = Unsqueezed(builder, count, {0});
  const Wire target = Concatenated(
      builder, {Sliced(builder, SizesOf(builder, x), 0, 0, 1), length, builder.Constant({-1, 4})});
  const Wire table = builder.Constant(Counting({512}));

  CHECK(Reshaped(builder, x, target)->fact.dims() == Dims{batch, tokens, 3, 4});
  CHECK(Reshaped(builder, x, {-1, 6})->fact.dims() == Dims{batch * tokens * 2, 6});
  CHECK(CountUpTo(builder, count)->fact.dims() == Dims{tokens});
  CHECK(ZerosOfShape(builder, kBool, length)->fact.dims() == Dims{tokens});
  CHECK(Sliced(builder, table, 0, builder.Constant(Ints{0}), length)->fact.dims() ==
        Dims{Min(tokens, 512)});
  CHECK(Sliced(builder, x, 1, -1, INT64_MIN, -1)->fact.dim(1) == tokens);

  const Wire pairs = Permute(builder, Reshaped(builder, target, {2, 2}), {1, 0});
  CHECK(*Sliced(builder, pairs, 0, -1, INT64_MIN, -1)->fact.contents() ==
        Dims{tokens, 4, batch, -1});
}

TEST_CASE("Reshape copies zeros, infers one size and refuses the rest") {
  const Tensor x = Counting({2, 3, 4});
  CHECK(RunOperator("Reshape", 1, {x}, {{"shape", Ints{0, -1}}}).shape() == Shape{2, 12});
  CHECK(RunOperator("Reshape", 21, {Counting({0, 3, 4}), List({0, -1})}).shape() == Shape{0, 12});
  EXPECT_ERROR(RunOperator("Reshape", 21, {x, List({5, -1})}), "do not fit");
  EXPECT_ERROR(RunOperator("Reshape", 21, {x, List({-1, -1})}), "more than one -1");
  EXPECT_ERROR(RunOperator("Reshape", 21, {x, List({-2, -12})}), "negative");
  EXPECT_ERROR(RunOperator("Reshape", 21, {x, List({0, 0, 0, 0})}), "lacks");
  EXPECT_ERROR(RunOperator("Reshape", 21, {x, List({0, -1})}, {{"allowzero", 1}}), "undetermined");
}

TEST_CASE("Axes must be in range and distinct") {
  const Tensor x = Counting({1, 2});
  EXPECT_ERROR(RunOperator("Squeeze", 21, {x, List({1})}), "not 1");
  EXPECT_ERROR(RunOperator("Unsqueeze", 21, {x, List({0, -4})}), "twice");
  EXPECT_ERROR(RunOperator("Flatten", 21, {x}, {{"axis", 3}}), "out of range");
  EXPECT_ERROR(RunOperator("Transpose", 21, {x}, {{"perm", Ints{1, 1}}}), "not a permutation");
  EXPECT_ERROR(RunOperator("Transpose", 21, {x}, {{"perm", Ints{0}}}), "rank");
}

TEST_CASE("Slice agrees with a plain loop for any bounds") {
  const Ints bounds = {INT64_MIN, -7, -5, -2, 0, 1, 4, 5, INT64_MAX};
  for (const int64_t step : Ints{INT64_MIN, -2, -1, 1, 3, INT64_MAX}) {
    ModelWriter model;
    const ValueName x = model.Input(kFloat32, {"n"});
    const auto constant = [&](int64_t value) { return model.Constant(List({value})); };
    Tensors expected;
    for (const int64_t start : bounds) {
      for (const int64_t end : bounds) {
        model.Output(
            model.Add("Slice", {x, constant(start), constant(end), constant(0), constant(step)}));
        const int64_t last = step > 0 ? 5 : 4;
        const auto first = std::clamp<int64_t>(start < 0 ? start + 5 : start, 0, last);
        const auto stop = std::clamp<int64_t>(end < 0 ? end + 5 : end, step > 0 ? 0 : -1, last);
        std::vector<float> values;
        for (__int128 i = first; step > 0 ? i < stop : i > stop; i += step) {
          values.push_back(static_cast<float>(i + 1));
        }
        expected.push_back(Floats({std::ssize(values)}, values));
      }
    }
    const auto session = Load(model);
    const Tensors actual = Run(*session, {Counting({5})});
    for (size_t i = 0; i < expected.size(); ++i) ExpectEqual(actual[i], expected[i]);
    for (const Tensor& empty : Run(*session, {Counting({0})})) CHECK(empty.count() == 0);
  }
  EXPECT_ERROR(
      RunOperator("Slice", 13, {Counting({5}), List({0}), List({1}), List({0}), List({0})}),
      "step is 0");
}

TEST_CASE("Pad agrees with a plain loop, with crops and with margins wider than the data") {
  std::minstd_rand random(3);
  for (const std::string mode : {"constant", "reflect", "edge", "wrap"}) {
    ModelWriter model;
    const ValueName data = model.Input(kFloat32, {3, 4});
    const ValueName pads = model.Input(kInt64, {4});
    model.Output(
        model.Add("Pad", {data, pads, model.Constant(Floats({}, {-1}))}, {{"mode", mode}}));
    const auto session = Load(model);
    for (int trial = 0; trial < 60; ++trial) {
      Ints amounts(4);
      for (int64_t& amount : amounts) amount = random() % 3 == 0 ? -1 : int64_t(random() % 14);
      const Shape shape = {3 + amounts[0] + amounts[2], 4 + amounts[1] + amounts[3]};
      std::vector<float> expected;
      for (int64_t i = 0; i < shape[0] * shape[1]; ++i) {
        const int64_t row = PaddedIndex(mode, i / shape[1], 3, amounts[0], amounts[2]);
        const int64_t column = PaddedIndex(mode, i % shape[1], 4, amounts[1], amounts[3]);
        expected.push_back(row < 0 || column < 0 ? -1 : row * 4 + column + 1);
      }
      INFO(mode << ToString(amounts));
      ExpectEqual(Run(*session, {Counting({3, 4}), List(amounts)})[0], Floats(shape, expected));
    }
  }
}

TEST_CASE("Pad copes with data that is empty or cropped away") {
  const Tensor x = Counting({3});
  ExpectEqual(RunOperator("Pad", 21, {Counting({0}), List({1, 1})}), Floats({2}, {0, 0}));
  ExpectEqual(RunOperator("Pad", 21, {x, List({-5, 4})}), Floats({2}, {0, 0}));
  EXPECT_ERROR(RunOperator("Pad", 21, {x, List({-3, 1})}, {{"mode", "edge"}}), "nothing is left");
  EXPECT_ERROR(RunOperator("Pad", 21, {x, List({-2, -2})}), "remove more");
  EXPECT_ERROR(RunOperator("Pad", 21, {x, List({1})}), "two each");
}

TEST_CASE("Old versions take attributes for inputs") {
  const Tensor x = Counting({2, 2});
  ExpectEqual(RunOperator("Slice", 1, {x}, {{"starts", Ints{1}}, {"ends", Ints{9}}}),
              Floats({1, 2}, {3, 4}));
  ExpectEqual(RunOperator("Pad", 1, {x}, {{"paddings", Ints{0, 1, 0, 0}}, {"value", 9.0}}),
              Floats({2, 3}, {9, 1, 2, 9, 3, 4}));
  ExpectEqual(RunOperator("Concat", 1, {x, x}), Floats({2, 4}, {1, 2, 1, 2, 3, 4, 3, 4}));
  ExpectEqual(RunOperator("Tile", 1, {x, Floats({}, {2}), Floats({}, {1})}),
              Floats({2, 4}, {1, 2, 1, 2, 3, 4, 3, 4}));
  ExpectEqual(RunOperator("Split", 1, {x, Floats({2}, {1, 1})}, {}, 2)[1], Floats({1, 2}, {3, 4}));
}

TEST_CASE("Split and Concat take empty parts, and check their sizes") {
  const Tensor x = Counting({2, 3});
  const Tensors parts = RunOperator("Split", 18, {x, List({1, 0, 2})}, {{"axis", -1}}, 3);
  ExpectEqual(parts[2], Floats({2, 2}, {2, 3, 5, 6}));
  ExpectEqual(RunOperator("Concat", 13, parts, {{"axis", 1}}), x);
  EXPECT_ERROR(RunOperator("Concat", 13, parts, {{"axis", 0}}), "along axis 1");
  EXPECT_ERROR(RunOperator("Split", 18, {x, List({1, 2})}, {}, 2), "do not add up");
  EXPECT_ERROR(RunOperator("Split", 18, {x, List({3, -1})}, {}, 2), "negative");
  EXPECT_ERROR(RunOperator("Split", 18, {Counting({5})}, {{"num_outputs", 4}}, 4), "be split");
}

TEST_CASE("Strings move like numbers") {
  const Tensor x = Strings({2, 1}, {"a", "b"});
  ExpectEqual(RunOperator("Expand", 13, {x, List({2})}), Strings({2, 2}, {"a", "a", "b", "b"}));
  ExpectEqual(RunOperator("Pad", 21, {x, List({1, 0, 0, 0})}), Strings({3, 1}, {"", "a", "b"}));
  ExpectEqual(RunOperator("Slice", 13, {x, List({1}), List({2})}), Strings({1, 1}, {"b"}));
}

TEST_CASE("Range is exact, and refuses what it cannot count") {
  const auto range = [](auto start, auto limit, auto step) {
    return RunOperator("Range", 11,
                       {Tensor::Scalar(start), Tensor::Scalar(limit), Tensor::Scalar(step)});
  };
  constexpr int64_t kLarge = (int64_t{1} << 60) + 1;
  CHECK(range(kLarge, kLarge + 300, int64_t{1}).IntAt(299) == kLarge + 299);
  CHECK(range(INT32_MIN, INT32_MAX, 1 << 24).IntAt(255) == 127 << 24);
  ExpectEqual(range(5, 0, -2), TensorOf<int32_t>({3}, {5, 3, 1}));
  CHECK(range(1.0, 0.0, 1.0).count() == 0);
  EXPECT_ERROR(range(0, 1, 0), "step is 0");
  EXPECT_ERROR(range(0.0f, NAN, 1.0f), "would have");
}

TEST_CASE("DepthToSpace undoes SpaceToDepth") {
  const Tensor x = Counting({2, 5, 6, 9});
  const Tensor deep = RunOperator("SpaceToDepth", 13, {x}, {{"blocksize", 3}});
  CHECK(deep.shape() == Shape{2, 45, 2, 3});
  ExpectEqual(RunOperator("DepthToSpace", 13, {deep}, {{"blocksize", 3}}), x);
  EXPECT_ERROR(RunOperator("SpaceToDepth", 13, {x}, {{"blocksize", 2}}), "not a multiple");
  EXPECT_ERROR(RunOperator("DepthToSpace", 13, {x}, {{"blocksize", 0}}), "out of range");
}

}  // namespace
}  // namespace sanderling
