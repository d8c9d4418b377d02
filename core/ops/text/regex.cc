#include "ops/text/regex.h"

#include <algorithm>
#include <cstddef>

#include "ops/text/regex_parser.h"
#include "ops/text/unicode.h"

namespace sanderling {

namespace {

// What lies before the first character and after the last.
constexpr char32_t kNoCharacter = UINT32_MAX;

bool IsWordCharacter(char32_t c) {
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || c == '_';
}

bool Contains(const Regex::CharacterSet& set, char32_t character) {
  const auto lists = [&](char32_t c) {
    return std::ranges::any_of(
        set.ranges, [&](Regex::Range range) { return range.low <= c && c <= range.high; });
  };
  const bool is_listed =
      lists(character) ||
      (set.ignores_case && (lists(ToLower(character)) || lists(ToUpper(character))));
  return is_listed != set.is_negated;
}

// Whether an instruction that consumes nothing leads on to the next one, between two characters.
bool FallsThrough(Regex::Code code, char32_t before, char32_t after) {
  using enum Regex::Code;
  switch (code) {
    case kTextStart:
      return before == kNoCharacter;
    case kTextEnd:
      return after == kNoCharacter;
    case kLineStart:
      return before == kNoCharacter || before == '\n';
    case kLineEnd:
      return after == kNoCharacter || after == '\n';
    case kWordBoundary:
      return IsWordCharacter(before) != IsWordCharacter(after);
    case kNoWordBoundary:
      return IsWordCharacter(before) == IsWordCharacter(after);
    default:
      return code == kFork;
  }
}

}  // namespace

Regex::Regex(std::string_view pattern) : program_(ParseRegex(pattern, sets_)) {}

bool Regex::Matches(std::string_view text) const {
  // For each instruction, the last round in which it ran: once in a round is enough.
  std::vector<size_t> last_round(program_.size() + 1, 0);
  std::vector<size_t> now = {0};
  std::vector<size_t> next;
  char32_t before = kNoCharacter;
  for (size_t round = 1; !now.empty(); ++round) {
    const char32_t after = text.empty() ? kNoCharacter : TakeCharacter(text);
    while (!now.empty()) {
      const size_t at = now.back();
      now.pop_back();
      if (last_round[at] == round) continue;
      last_round[at] = round;
      if (at == program_.size()) {
        if (after == kNoCharacter) return true;
        continue;
      }
      const auto [code, operand] = program_[at];
      if (code == Code::kCharacter && after != kNoCharacter && Contains(sets_[operand], after)) {
        next.push_back(at + 1);
      }
      if (code == Code::kFork || code == Code::kJump) now.push_back(at + operand);
      if (FallsThrough(code, before, after)) now.push_back(at + 1);
    }
    now.swap(next);
    before = after;
  }
  return false;
}

}  // namespace sanderling
