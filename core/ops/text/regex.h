#ifndef SANDERLING_OPS_TEXT_REGEX_H_
#define SANDERLING_OPS_TEXT_REGEX_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace sanderling {

// A regular expression in RE2's syntax, but for Unicode classes (`\p`) and single bytes (`\C`). It
// follows every alternative at once, so matching takes time linear in the text.
class Regex {
 public:
  // Of characters, both ends included.
  struct Range {
    char32_t low;
    char32_t high;
  };
  struct CharacterSet {
    std::vector<Range> ranges;
    bool is_negated = false;
    bool ignores_case = false;
  };
  enum class Code : uint8_t {
    kCharacter,  // Consumes a character of set number `operand`.
    kFork,       // Goes on both with the next instruction and as kJump does.
    kJump,       // Goes on `operand` instructions further.
    kTextStart,  // From here on, each goes on only at such a place.
    kTextEnd,
    kLineStart,
    kLineEnd,
    kWordBoundary,
    kNoWordBoundary,
  };
  struct Instruction {
    Code code;
    int32_t operand = 0;
  };
  // It matches by running off its end. Jumps are relative, so a copy works anywhere.
  using Program = std::vector<Instruction>;

  // Fails on bad syntax.
  explicit Regex(std::string_view pattern);

  // In bytes.
  struct Match {
    size_t begin;
    size_t end;
  };

  // The leftmost match in the UTF-8 `text` from byte `from` on, and the longest of those.
  std::optional<Match> Find(std::string_view text, size_t from) const;

  // Whether the whole of the UTF-8 `text` matches.
  bool Matches(std::string_view text) const;

 private:
  // Of the matches that begin from byte `from` to byte `last_begin`.
  std::optional<Match> Search(std::string_view text, size_t from, size_t last_begin) const;

  std::vector<CharacterSet> sets_;
  Program program_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_TEXT_REGEX_H_
