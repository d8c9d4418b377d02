#include <catch2/catch_test_macros.hpp>

#include "support/rule_fixture.h"

namespace sanderling {
namespace {

constexpr std::string_view kRule = "slice-rows-earlier";

Expression Last(const Expression& x, int64_t axis) {
  return Operator("Slice", {x, Int64s({-1}), Int64s({INT64_MAX}), Int64s({axis})});
}

TEST_CASE("a product skips the rows that a Slice drops") {
  const Expression logits = Product(FiniteInput({2, "n", 5}), RandomFloats({5, 6}, 1));
  ExpectFires(kRule, Last(logits, 1));
  ExpectFires(kRule, Last(Of("Tanh", logits), -2), 2);
  ExpectDeclines(kRule, Last(logits, 2));
  ExpectDeclines(kRule, {Last(logits, 1), logits});
  ExpectDeclines(kRule, Last(logits * FiniteInput({2, "n", 6}), 1));
  ExpectDeclines(kRule, Last(Product(FiniteInput({2, "n", 5}), RandomFloats({5}, 1)), 0));
  ExpectDeclines(kRule, Last(Of("Tanh", FiniteInput({2, "n", 5})), 1));
}

}  // namespace
}  // namespace sanderling
