#include "ops/text/regex.h"

#include <catch2/catch_test_macros.hpp>
#include <string>

#include "base/format.h"
#include "ops/text/unicode.h"
#include "support/tensors.h"

namespace sanderling {
namespace {

struct Example {
  const char* pattern;
  const char* match;
  const char* near_miss;
};

constexpr Example kExamples[] = {
    {"", "", "a"},
    {"ab|cd|", "cd", "ad"},
    {"a(b|c)*d", "abcbd", "abcb"},
    {"(a*)*b", "aab", "aa"},
    {"a+?b??", "aab", "b"},
    {"a{2}", "aa", "aaa"},
    {"a{2,}", "aaaa", "a"},
    {"(ab){1,2}", "abab", "ababab"},
    {"a{,2}", "a{,2}", "aa"},
    {"a.c", "aéc", "a\nc"},
    {"(?s)a.c", "a\nc", "ac"},
    {"[^a-c]", "\n", "b"},
    {"[]a-]+", "]-a", "b"},
    {"[α-ω]+", "λξ", "l"},
    {"[[:upper:][:^alpha:]]+", "A1é", "a"},
    {R"(\d\s\w\D\S\W)", "1 _a.é", "1 _1.é"},
    {R"([\d\S]+)", "1a", "1 "},
    {R"(\x41\x{1F600}\101\0?\t\.)", "A😀A\t.", "A😀A\ta"},
    {R"(\Qa.\E+b)", "a..b", "a.a.b"},
    {"(?i)ab(?-i)c", "ABc", "ABC"},
    {"(?i:[^a])b", "Bb", "Ab"},
    {"(?P<one>a)(?<two>b)", "ab", "a"},
    {R"(a\b.\Bc?)", "a-", "ab"},
    {"a$\n?", "a", "a\n"},
    {"(?m)a$\n^b", "a\nb", "a\n"},
    {R"(x?\Aa\z)", "a", "xa"},
};

TEST_CASE("Regex finds the leftmost match, and the longest of those") {
  const auto found = [](const char* pattern, std::string_view text, size_t from) {
    const auto match = Regex(pattern).Find(text, from);
    return match ? Format("{}-{}", match->begin, match->end) : "none";
  };
  CHECK(found("a|ab|abc?", "xabd", 0) == "1-3");
  CHECK(found("abcd|bc", "abcd", 0) == "0-4");
  CHECK(found("abcd|bc", "abce", 0) == "1-3");
  CHECK(found("a*", "baa", 0) == "0-0");
  CHECK(found("$", "é", 0) == "2-2");
  CHECK(found(R"(\b\w)", "ab c", 1) == "3-4");
  CHECK(found("^a", "aa", 1) == "none");
}

TEST_CASE("Regex follows RE2's syntax") {
  for (const auto& [pattern, match, near_miss] : kExamples) {
    INFO(pattern);
    const Regex regex(pattern);
    CHECK(regex.Matches(match));
    CHECK_FALSE(regex.Matches(near_miss));
  }
}

TEST_CASE("Regex ends on a pattern that backtracking would not") {
  CHECK_FALSE(Regex("(a|a?)+(a*)*b").Matches(std::string(2000, 'a')));
}

TEST_CASE("Regex refuses bad and oversized patterns") {
  for (const char* pattern : {"(", ")", "[a", "[a-", "[b-a]", "*", "a**", "a{2,1}", "a{1001}", "\\",
                              "\\1", "\\y", "\\x4", "\\x{110000}", "(?=a)", "(?<!a)", "[[:no:]]"}) {
    INFO(pattern);
    EXPECT_ERROR(Regex(pattern), "the pattern has");
  }
  EXPECT_ERROR(Regex("\\pL"), "not supported");
  EXPECT_ERROR(Regex("(a{1000}){1000}"), "instructions");
  EXPECT_ERROR(Regex(std::string(1000, '(')), "nests");
}

TEST_CASE("Text that is not UTF-8 survives being read and written") {
  const std::string original = "a\xFF\xC0\x80é€😀\xED\xB0\x80\xE2\x82";
  std::string copy;
  for (std::string_view rest = original; !rest.empty();) AppendCharacter(copy, TakeCharacter(rest));
  CHECK(copy == original);
}

}  // namespace
}  // namespace sanderling
