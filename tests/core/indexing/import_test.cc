#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

Tensor Matrix() { return Floats({2, 3}, {1, 2, 3, 4, 5, 6}); }

TEST_CASE("An index that is out of range is an error") {
  for (const int64_t index : Ints{2, -3, int64_t{1} << 32, INT64_MIN}) {
    const Tensor indices = Int64s({1, 1}, {index});
    const Tensor row = Floats({1, 3}, {0, 0, 0});
    EXPECT_ERROR(RunOperator("Gather", 13, {Matrix(), indices}), "out of range");
    EXPECT_ERROR(RunOperator("GatherElements", 13, {Matrix(), indices}), "out of range");
    EXPECT_ERROR(RunOperator("GatherND", 13, {Matrix(), indices}), "out of range");
    EXPECT_ERROR(RunOperator("ScatterND", 18, {Matrix(), indices, row}), "out of range");
    EXPECT_ERROR(RunOperator("ScatterElements", 18, {Matrix(), indices, Floats({1, 1}, {0})}),
                 "out of range");
  }
  EXPECT_ERROR(RunOperator("Gather", 13, {Floats({0}, {}), Int64s({0})}), "out of range");
}

TEST_CASE("Indices and updates must fit the data") {
  const Tensor wide = Int64s({1, 4}, {0, 0, 0, 0});
  EXPECT_ERROR(RunOperator("GatherElements", 13, {Matrix(), wide}), "larger than the data");
  EXPECT_ERROR(RunOperator("GatherND", 13, {Matrix(), wide}), "4 coordinates");
  EXPECT_ERROR(RunOperator("GatherND", 13, {Matrix(), Int64s({1, 1}, {0})}, {{"batch_dims", 1}}),
               "batch axis");
  EXPECT_ERROR(RunOperator("ScatterND", 18, {Matrix(), Int64s({1, 1}, {0}), Matrix()}), "call for");
}

TEST_CASE("Gather takes a constant index along any axis") {
  ModelWriter model;
  const ValueName x = model.InputLike(Matrix());
  const ValueName last = model.Constant(Int64s({}, {-1}));
  model.Output(model.Add("Gather", {x, last}));
  model.Output(model.Add("Gather", {x, last}, {{"axis", 1}}));
  const Tensors results = Run(model, {Matrix()});
  ExpectEqual(results[0], Floats({3}, {4, 5, 6}));
  ExpectEqual(results[1], Floats({2}, {3, 6}));
}

TEST_CASE("GatherElements takes indices smaller than the data") {
  const Tensor indices = TensorOf<int32_t>({3, 2}, {1, 0, -1, -1, 0, 1});
  ExpectEqual(RunOperator("GatherElements", 13, {Matrix(), indices}),
              Floats({3, 2}, {4, 2, 4, 5, 1, 5}));
}

TEST_CASE("Scatter reduces repeated indices in every kind of type") {
  for (const ElementType type : {kUint8, kInt16, kUint32, kInt64, kUint64, kFloat16, kFloat64}) {
    const auto scatter = [&](const char* reduction) {
      return RunOperator("ScatterElements", 18,
                         {Numbers(type, {2}, {1, 3}), Int64s({1, 1}), Numbers(type, {2}, {2, 5})},
                         {{"reduction", reduction}});
    };
    ExpectEqual(scatter("none"), Numbers(type, {2}, {1, 5}));
    ExpectEqual(scatter("add"), Numbers(type, {2}, {1, 10}));
    ExpectEqual(scatter("mul"), Numbers(type, {2}, {1, 30}));
    ExpectEqual(scatter("min"), Numbers(type, {2}, {1, 2}));
    ExpectEqual(scatter("max"), Numbers(type, {2}, {1, 5}));
  }
  ExpectEqual(RunOperator("ScatterElements", 18,
                          {Floats({2}, {1, NAN}), Int64s({0, 1}), Floats({2}, {NAN, 1})},
                          {{"reduction", "max"}}),
              Floats({2}, {NAN, NAN}));
}

TEST_CASE("Scatter without indices copies its data") {
  ExpectEqual(RunOperator("ScatterND", 18, {Matrix(), Int64s({0, 2}, {}), Floats({0}, {})}),
              Matrix());
}

TEST_CASE("TensorScatter wraps around only when asked to") {
  const Tensors inputs = {Matrix(), Floats({2, 2}, {7, 8, 9, 10}), Int64s({2, 4})};
  ExpectEqual(RunOperator("TensorScatter", 24, inputs, {{"axis", 1}, {"mode", "circular"}}),
              Floats({2, 3}, {8, 2, 7, 4, 9, 10}));
  EXPECT_ERROR(RunOperator("TensorScatter", 24, inputs, {{"axis", 1}}), "do not fit");
}

TEST_CASE("OneHot counts from the back from version 11") {
  const Tensors inputs = {Int64s({-1, 2}), Int64s({}, {2}), Floats({2}, {0, 1})};
  ExpectEqual(RunOperator("OneHot", 9, inputs), Floats({2, 2}, {0, 0, 0, 0}));
  ExpectEqual(RunOperator("OneHot", 11, inputs), Floats({2, 2}, {0, 1, 0, 0}));
}

TEST_CASE("Trilu takes any diagonal") {
  ExpectEqual(RunOperator("Trilu", 14, {Matrix(), Int64s({}, {INT64_MIN})}), Matrix());
  ExpectEqual(RunOperator("Trilu", 14, {Matrix(), Int64s({}, {INT64_MAX})}, {{"upper", 0}}),
              Matrix());
}

TEST_CASE("NonZero counts NaN but not a negative zero") {
  ExpectEqual(RunOperator("NonZero", 13, {Floats({2, 1, 2}, {-0.0f, NAN, 0.5f, 0})}),
              Int64s({3, 2}, {0, 1, 0, 0, 1, 0}));
  ExpectEqual(RunOperator("NonZero", 13, {Strings({2}, {"", "0"})}), Int64s({1, 1}, {1}));
  CHECK(RunOperator("NonZero", 13, {Floats({}, {1})}).shape() == Shape{0, 1});
  CHECK(RunOperator("NonZero", 13, {Floats({0, 2}, {})}).shape() == Shape{2, 0});
}

TEST_CASE("Unique orders strings, NaNs and nothing") {
  const Tensors words =
      RunOperator("Unique", 11, {Strings({4}, {"b", "a", "b", ""})}, {{"sorted", 0}}, 4);
  ExpectEqual(words[0], Strings({3}, {"b", "a", ""}));
  ExpectEqual(words[1], Int64s({0, 1, 3}));
  ExpectEqual(words[2], Int64s({0, 1, 0, 2}));
  ExpectEqual(words[3], Int64s({2, 1, 1}));
  ExpectEqual(RunOperator("Unique", 11, {Floats({4}, {NAN, 1, NAN, -1})}),
              Floats({3}, {-1, 1, NAN}));
  ExpectEqual(RunOperator("Unique", 11, {Floats({0}, {})}), Floats({0}, {}));
}

TEST_CASE("ReverseSequence and Col2Im check their sizes") {
  EXPECT_ERROR(RunOperator("ReverseSequence", 10, {Matrix(), Int64s({1, 3, 1})}), "out of range");
  const Tensor columns = Floats({1, 2, 2}, {1, 2, 3, 4});
  ExpectEqual(RunOperator("Col2Im", 18, {columns, Int64s({3}), Int64s({2})}),
              Floats({1, 1, 3}, {1, 5, 4}));
  EXPECT_ERROR(RunOperator("Col2Im", 18, {columns, Int64s({4}), Int64s({2})}), "3 blocks");
  EXPECT_ERROR(RunOperator("Col2Im", 18, {columns, Int64s({1}), Int64s({0})}), "block size");
}

TEST_CASE("ScatterND joins constant neighbours into runs, and gives what fed indices give") {
  const Tensor data = RandomFloats({12, 2}, 1);
  const Tensor updates = RandomFloats({6, 2}, 2);
  for (const Ints& rows : {Ints{6, 7, 8, 0, 1, 2}, Ints{1, 2, 3, 7, 8, 9}, Ints{2, 3, 2, 3, -2, -1},
                           Ints{0, 1, 2, 3, 4, 5}}) {
    const Tensor indices = Int64s({6, 1}, rows);
    ModelWriter model;
    model.Output(model.Add(
        "ScatterND", {model.InputLike(data), model.Constant(indices), model.InputLike(updates)}));
    ExpectEqual(Run(model, {data, updates})[0],
                RunOperator("ScatterND", 18, {data, indices, updates}));
  }
}

TEST_CASE("One index out of range among many is found") {
  const Tensor data = RandomFloats({5}, 1);
  for (const int64_t wrong :
       {int64_t{5}, int64_t{-6}, int64_t{1} << 32, INT64_MIN, int64_t{INT32_MIN}}) {
    EXPECT_ERROR(RunOperator("Gather", 13, {data, Int64s({0, -5, 4, -1, 1, 2, wrong, 3, 0})}),
                 "out of range");
  }
}

}  // namespace
}  // namespace sanderling
