#include <catch2/catch_test_macros.hpp>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

using enum ElementType;

Tensor Filled(ElementType type, const Shape& shape, double value) {
  return Numbers(type, shape, std::vector<double>(shape.Count(), value));
}

TEST_CASE("MatMulInteger is exact where two products overflow 16 bits") {
  const Tensor weights = Numbers(kInt8, {4, 2}, {127, -128, 127, -128, 127, -128, 127, -128});
  ExpectEqual(RunOperator("MatMulInteger", 10, {Filled(kUint8, {1, 4}, 255), weights}),
              Numbers(kInt32, {1, 2}, {129540, -130560}));
  // Past 2^24, where float32 would round.
  const Tensor long_sum = RunOperator(
      "MatMulInteger", 10, {Filled(kUint8, {1, 1, 301}, 255), Filled(kUint8, {1, 301, 1}, 255)});
  ExpectEqual(long_sum, Numbers(kInt32, {1, 1, 1}, {19572525}));
}

TEST_CASE("ConvInteger pads unsigned data with its zero point, under signed weights") {
  const Tensors operands{Numbers(kUint8, {1, 1, 1, 3}, {0, 200, 255}),
                         Numbers(kInt8, {1, 1, 1, 3}, {-128, 1, 127}), Filled(kUint8, {}, 200)};
  ExpectEqual(RunOperator("ConvInteger", 10, operands, {{"pads", Ints{0, 1, 0, 1}}}),
              Numbers(kInt32, {1, 1, 1, 3}, {-200, 32585, 55}));
}

TEST_CASE("An integer product over an empty axis is zero") {
  ExpectEqual(RunOperator("MatMulInteger", 10, {Tensor(kUint8, {2, 0}), Tensor(kInt8, {0, 3})}),
              Filled(kInt32, {2, 3}, 0));
}

TEST_CASE("Integer products check their zero points") {
  const Tensor a = Filled(kUint8, {2, 4}, 1);
  const Tensor b = Filled(kInt8, {4, 3}, 1);
  EXPECT_ERROR(RunOperator("MatMulInteger", 10, {a, b, Tensor(), Filled(kInt8, {2}, 0)}),
               "one element or 3");
}

}  // namespace
}  // namespace sanderling
