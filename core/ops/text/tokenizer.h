#ifndef SANDERLING_OPS_TEXT_TOKENIZER_H_
#define SANDERLING_OPS_TEXT_TOKENIZER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graph/op.h"
#include "ops/text/regex.h"

namespace sanderling {

struct TokenizerOptions {
  // Patterns that each split what the one before has left. Without any, `token` finds the tokens.
  std::vector<std::string> separators;
  std::string token;
  // Shorter tokens are dropped.
  int64_t min_characters;
  // Whether the tokens of a text lie between the characters 2 and 3, each a token of its own.
  bool marks_ends;
  std::string padding;
};

// The tokens of each string along a new last axis, which is empty if no string has any. A pattern
// takes its leftmost match, and the longest of those.
class Tokenizer final : public Op {
 public:
  explicit Tokenizer(const TokenizerOptions& options);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  using Tokens = std::vector<std::string_view>;

  Tokens TokensOf(std::string_view text) const;
  // Appends the matches of `pattern`, or if it is a separator what lies around them.
  void Cut(const Regex& pattern, std::string_view text, Tokens& tokens) const;

  TokenizerOptions options_;
  std::vector<Regex> patterns_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_TEXT_TOKENIZER_H_
