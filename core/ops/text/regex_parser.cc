#include "ops/text/regex_parser.h"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "ops/text/unicode.h"

namespace sanderling {

namespace {

using enum Regex::Code;
using CharacterSet = Regex::CharacterSet;
using Program = Regex::Program;
using std::string_view_literals::operator""sv;

constexpr char32_t kLastCharacter = 0x10FFFF;
// RE2's limit on a count.
constexpr int kMaxRepeats = 1000;
// It bounds the work for each character of the text.
constexpr size_t kMaxInstructions = 100'000;

struct NamedClass {
  std::string_view name;
  std::string_view ranges;  // The two ends of each, in rising order.
};

constexpr NamedClass kNamedClasses[] = {
    {"d", "09"},           {"s", "\t\n\f\r  "},
    {"w", "09AZ__az"},     {"alnum", "09AZaz"},
    {"alpha", "AZaz"},     {"ascii", "\0\x7F"sv},
    {"blank", "\t\t  "},   {"cntrl", "\0\x1F\x7F\x7F"sv},
    {"digit", "09"},       {"graph", "!~"},
    {"lower", "az"},       {"print", " ~"},
    {"punct", "!/:@[`{~"}, {"space", "\t\r  "},
    {"upper", "AZ"},       {"word", "09AZ__az"},
    {"xdigit", "09AFaf"},
};

struct Flags {
  bool ignores_case = false;
  bool is_multiline = false;
  bool dot_takes_newline = false;
};

struct Repeats {
  int least;
  std::optional<int> most;
};

int32_t Length(const Program& program) { return static_cast<int32_t>(program.size()); }

void Append(Program& program, const Program& more) {
  if (program.size() + more.size() > kMaxInstructions) {
    Fail(ErrorCode::kLimitExceeded, "the pattern needs more than {} instructions",
         kMaxInstructions);
  }
  for (const Regex::Instruction instruction : more) program.push_back(instruction);
}

Program Repeated(const Program& body, Repeats repeats) {
  Program program;
  for (int i = 0; i < repeats.least; ++i) Append(program, body);
  for (int i = repeats.least; i < repeats.most.value_or(repeats.least + 1); ++i) {
    program.push_back({kFork, Length(body) + (repeats.most ? 1 : 2)});
    Append(program, body);
  }
  if (!repeats.most) program.push_back({kJump, -Length(body) - 1});
  return program;
}

class Parser {
 public:
  Parser(std::string_view pattern, std::vector<CharacterSet>& sets)
      : pattern_(pattern), rest_(pattern), sets_(sets) {}

  Program Whole() {
    Program program = Alternatives({}, 0);
    Expect(rest_.empty(), "a ) without a (");
    return program;
  }

 private:
  void Expect(bool condition, std::string_view fault) const {
    Require(condition, "the pattern has {}, before byte {}", fault, pattern_.size() - rest_.size());
  }

  bool Take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  // The place among `choices` of the next byte, which is then consumed.
  std::optional<size_t> TakeOneOf(std::string_view choices) {
    const size_t place = rest_.empty() ? std::string_view::npos : choices.find(rest_[0]);
    if (place == std::string_view::npos) return std::nullopt;
    rest_.remove_prefix(1);
    return place;
  }

  std::optional<int> TakeNumber(size_t base, size_t least_digits, size_t most_digits) {
    int number = 0;
    size_t digits = 0;
    for (; digits < most_digits; ++digits) {
      const auto digit = TakeOneOf("0123456789abcdefABCDEF"sv.substr(0, base == 16 ? 22 : base));
      if (!digit) break;
      number = number * base + (*digit < 16 ? *digit : *digit - 6);
    }
    return digits >= least_digits ? std::optional(number) : std::nullopt;
  }

  // Flags that a branch sets last to the end of the group.
  Program Alternatives(Flags flags, int depth) {
    std::vector<size_t> exits;
    Program program;
    Program branch = Branch(flags, depth);
    for (; Take("|"); branch = Branch(flags, depth)) {
      program.push_back({kFork, Length(branch) + 2});
      Append(program, branch);
      exits.push_back(program.size());
      program.push_back({kJump});
    }
    Append(program, branch);
    for (const size_t exit : exits) program[exit].operand = Length(program) - exit;
    return program;
  }

  Program Branch(Flags& flags, int depth) {
    Program program;
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      Expect(!TakeRepeats(), "a repetition of nothing");
      const std::optional<Program> atom = Take("\\Q") ? Quoted(flags, program)
                                          : Take("(") ? Group(flags, depth)
                                                      : Atom(flags);
      if (!atom) continue;
      const std::optional<Repeats> repeats = TakeRepeats();
      // The longest match is taken, so laziness changes nothing.
      if (repeats) Take("?");
      Append(program, repeats ? Repeated(*atom, *repeats) : *atom);
    }
    return program;
  }

  std::optional<Repeats> TakeRepeats() {
    if (Take("*")) return Repeats{0, std::nullopt};
    if (Take("+")) return Repeats{1, std::nullopt};
    if (Take("?")) return Repeats{0, 1};
    const std::string_view start = rest_;
    if (const auto least = Take("{") ? TakeNumber(10, 1, 9) : std::nullopt) {
      const std::optional<int> most = Take(",") ? TakeNumber(10, 1, 9) : least;
      if (Take("}")) {
        const int largest = most.value_or(*least);
        Expect(*least <= largest && largest <= kMaxRepeats, "a bad count of repetitions");
        return Repeats{*least, most};
      }
    }
    // Any other brace is an ordinary character.
    rest_ = start;
    return std::nullopt;
  }

  // Appends all but the last quoted character to `program`, since a repetition takes only that.
  std::optional<Program> Quoted(Flags flags, Program& program) {
    std::optional<Program> last;
    while (!rest_.empty() && !Take("\\E")) {
      if (last) Append(program, *last);
      last = Literal(TakeCharacter(rest_), flags);
    }
    return last;
  }

  // Gives nothing for a group that only sets flags.
  std::optional<Program> Group(Flags& outer_flags, int depth) {
    if (depth >= kMaxNesting) {
      Fail(ErrorCode::kLimitExceeded, "the pattern nests more than {} groups", kMaxNesting);
    }
    Flags flags = outer_flags;
    if (Take("?P<") || Take("?<")) {
      const size_t length = rest_.find_first_of(">=!");
      rest_.remove_prefix(std::min(length, rest_.size()));
      Expect(length > 0 && Take(">"), "a look-behind or a bad name of a group");
    } else if (Take("?")) {
      TakeFlags(flags, true);
      if (Take("-")) TakeFlags(flags, false);
      if (Take(")")) {
        outer_flags = flags;
        return std::nullopt;
      }
      Expect(Take(":"), "a look-ahead or an unknown flag");
    }
    Program program = Alternatives(flags, depth + 1);
    Expect(Take(")"), "a ( without a )");
    return program;
  }

  void TakeFlags(Flags& flags, bool value) {
    while (const auto flag = TakeOneOf("imsU")) {
      if (flag == 0) flags.ignores_case = value;
      if (flag == 1) flags.is_multiline = value;
      if (flag == 2) flags.dot_takes_newline = value;
    }
  }

  Program Atom(Flags flags) {
    if (Take("^")) return {{flags.is_multiline ? kLineStart : kTextStart}};
    if (Take("$")) return {{flags.is_multiline ? kLineEnd : kTextEnd}};
    if (Take("\\A")) return {{kTextStart}};
    if (Take("\\z")) return {{kTextEnd}};
    if (Take("\\b")) return {{kWordBoundary}};
    if (Take("\\B")) return {{kNoWordBoundary}};
    CharacterSet set{.ignores_case = flags.ignores_case};
    if (Take(".")) {
      set.is_negated = true;
      if (!flags.dot_takes_newline) set.ranges.push_back({'\n', '\n'});
    } else if (Take("[")) {
      TakeBracketed(set);
    } else if (!TakePerlClass(set)) {
      return Literal(TakeLiteral(), flags);
    }
    return Consuming(std::move(set));
  }

  Program Literal(char32_t character, Flags flags) {
    return Consuming({.ranges = {{character, character}}, .ignores_case = flags.ignores_case});
  }

  Program Consuming(CharacterSet set) {
    sets_.push_back(std::move(set));
    return {{kCharacter, static_cast<int32_t>(sets_.size() - 1)}};
  }

  void TakeBracketed(CharacterSet& set) {
    set.is_negated = Take("^");
    do {
      Expect(!rest_.empty(), "a [ without a ]");
      if (TakePosixClass(set) || TakePerlClass(set)) continue;
      const char32_t low = TakeLiteral();
      const char32_t high = !rest_.starts_with("-]") && Take("-") ? TakeLiteral() : low;
      Expect(low <= high, "a range that runs backward");
      set.ranges.push_back({low, high});
    } while (!Take("]"));
  }

  bool TakePosixClass(CharacterSet& set) {
    if (!rest_.starts_with("[:") || rest_.find(":]", 2) == std::string_view::npos) return false;
    Take("[:");
    const bool is_negated = Take("^");
    const std::string_view name = rest_.substr(0, rest_.find(":]"));
    Expect(name.size() > 1 && AddClass(name, is_negated, set), "an unknown class");
    rest_.remove_prefix(name.size() + 2);
    return true;
  }

  bool TakePerlClass(CharacterSet& set) {
    const std::string_view start = rest_;
    if (const auto letter = Take("\\") ? TakeOneOf("dswDSW") : std::nullopt) {
      return AddClass("dsw"sv.substr(*letter % 3, 1), *letter >= 3, set);
    }
    rest_ = start;
    return false;
  }

  static bool AddClass(std::string_view name, bool is_negated, CharacterSet& set) {
    const auto* named = std::ranges::find(kNamedClasses, name, &NamedClass::name);
    if (named == std::end(kNamedClasses)) return false;
    char32_t gap_start = 0;
    for (size_t i = 0; i < named->ranges.size(); i += 2) {
      const char32_t low = named->ranges[i];
      const char32_t high = named->ranges[i + 1];
      if (!is_negated) set.ranges.push_back({low, high});
      if (is_negated && low > gap_start) set.ranges.push_back({gap_start, low - 1});
      gap_start = high + 1;
    }
    if (is_negated) set.ranges.push_back({gap_start, kLastCharacter});
    return true;
  }

  char32_t TakeLiteral() {
    const bool is_escaped = Take("\\");
    Expect(!rest_.empty(), "a sudden end");
    if (!is_escaped) return TakeCharacter(rest_);
    if (const auto control = TakeOneOf("aftnrv")) return "\a\f\t\n\r\v"[*control];
    if (TakeOneOf("pPC")) {
      Fail(ErrorCode::kUnsupported, "patterns with \\p, \\P or \\C are not supported");
    }
    std::optional<int> code;
    if (Take("x{")) {
      code = TakeNumber(16, 1, 7);
      Expect(Take("}"), "a \\x{ without a }");
    } else if (Take("x")) {
      code = TakeNumber(16, 2, 2);
    } else if (rest_[0] >= '0' && rest_[0] <= '7') {
      // One digit other than 0 would be a back-reference.
      code = TakeNumber(8, rest_[0] == '0' ? 1 : 2, 3);
    } else if (const char32_t c = TakeCharacter(rest_); c < 0x80 && std::isalnum(c) == 0) {
      code = c;
    }
    Expect(code && *code <= kLastCharacter, "an unknown escape");
    return *code;
  }

  std::string_view pattern_;
  std::string_view rest_;
  std::vector<CharacterSet>& sets_;
};

}  // namespace

Program ParseRegex(std::string_view pattern, std::vector<CharacterSet>& sets) {
  return Parser(pattern, sets).Whole();
}

}  // namespace sanderling
