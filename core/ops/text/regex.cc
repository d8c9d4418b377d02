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

std::optional<Regex::Match> Regex::Find(std::string_view text, size_t from) const {
  return Search(text, from, text.size());
}

bool Regex::Matches(std::string_view text) const {
  const std::optional<Match> match = Search(text, 0, 0);
  return match && match->end == text.size();
}

std::optional<Regex::Match> Regex::Search(std::string_view text, size_t from,
                                          size_t last_begin) const {
  struct Thread {
    size_t at;
    size_t begin;
  };
  // For each instruction, the last place at which it ran. Once at a place is enough, because the
  // threads that began earlier run first.
  std::vector<size_t> last_place(program_.size() + 1, SIZE_MAX);
  std::vector<Thread> threads;
  std::vector<Thread> stack;
  std::optional<Match> best;
  std::string_view rest = text.substr(from);
  // No instruction tells apart the characters beyond ASCII that lie behind it.
  char32_t before = from == 0 ? kNoCharacter : static_cast<uint8_t>(text[from - 1]);
  do {
    const size_t place = text.size() - rest.size();
    const char32_t after = rest.empty() ? kNoCharacter : TakeCharacter(rest);
    if (!best && place <= last_begin) threads.push_back({0, place});
    if (threads.empty()) break;
    std::ranges::reverse(threads);
    stack.swap(threads);
    while (!stack.empty()) {
      const auto [at, begin] = stack.back();
      stack.pop_back();
      if (last_place[at] == place || (best && begin > best->begin)) continue;
      last_place[at] = place;
      if (at == program_.size()) {
        best = {begin, place};
        continue;
      }
      const auto [code, operand] = program_[at];
      if (code == Code::kCharacter && after != kNoCharacter && Contains(sets_[operand], after)) {
        threads.push_back({at + 1, begin});
      }
      if (code == Code::kFork || code == Code::kJump) stack.push_back({at + operand, begin});
      if (FallsThrough(code, before, after)) stack.push_back({at + 1, begin});
    }
    before = after;
  } while (before != kNoCharacter);
  return best;
}

}  // namespace sanderling
