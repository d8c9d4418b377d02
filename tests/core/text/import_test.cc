#include <catch2/catch_test_macros.hpp>
#include <string>
#include <vector>

#include "support/run_model.h"

namespace sanderling {
namespace {

using Words = std::vector<std::string>;

TEST_CASE("StringConcat broadcasts both sides") {
  ExpectEqual(
      RunOperator("StringConcat", 20, {Strings({2, 1}, {"a", ""}), Strings({2}, {"x", "y"})}),
      Strings({2, 2}, {"ax", "ay", "x", "y"}));
}

TEST_CASE("StringSplit keeps empty pieces only between delimiters") {
  const Tensors at_delimiter =
      RunOperator("StringSplit", 20, {Strings({2}, {"a----b", ""})}, {{"delimiter", "--"}}, 2);
  ExpectEqual(at_delimiter[0], Strings({2, 3}, {"a", "", "b", "", "", ""}));
  ExpectEqual(at_delimiter[1], Int64s({3, 1}));
  const Tensors at_space =
      RunOperator("StringSplit", 20, {Strings({2}, {" a\t b c ", " "})}, {{"maxsplit", 1}}, 2);
  ExpectEqual(at_space[0], Strings({2, 2}, {"a", "b c", "", ""}));
  ExpectEqual(at_space[1], Int64s({2, 0}));
}

TEST_CASE("StringNormalizer ignores the case of stop words without changing the rest") {
  ExpectEqual(RunOperator("StringNormalizer", 10, {Strings({1, 3}, {"THE", "Big", "the"})},
                          {{"stopwords", Words{"The"}}}),
              Strings({1, 1}, {"Big"}));
}

TEST_CASE("TfIdfVectorizer weighs n-grams of strings") {
  const auto score = [](const char* mode, const Ints& starts) {
    return RunOperator("TfIdfVectorizer", 9, {Strings({5}, {"a", "b", "a", "x", "b"})},
                       {{"mode", mode},
                        {"pool_strings", Words{"a", "ab", "a", "b"}},
                        {"ngram_counts", starts},
                        {"ngram_indexes", Ints{0, 1, 2}},
                        {"weights", std::vector<float>{0.5, 7, 3}},
                        {"min_gram_length", 1},
                        {"max_gram_length", INT64_MAX},
                        {"max_skip_count", INT64_MAX}});
  };
  ExpectEqual(score("TF", {0, 2}), Floats({3}, {2, 0, 3}));
  ExpectEqual(score("IDF", {0, 2}), Floats({3}, {0.5, 0, 3}));
  ExpectEqual(score("TFIDF", {0, 2}), Floats({3}, {1, 0, 9}));
  EXPECT_ERROR(score("TF", {0, 9}), "do not fit");
}

}  // namespace
}  // namespace sanderling
