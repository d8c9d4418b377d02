#include "ops/text/tokenizer.h"

#include <algorithm>
#include <utility>

#include "ops/text/unicode.h"

namespace sanderling {
namespace {

bool HasCharacters(std::string_view text, int64_t count) {
  for (; count > 0 && !text.empty(); --count) TakeCharacter(text);
  return count == 0;
}

// Past the end if `place` is the end.
size_t NextCharacter(std::string_view text, size_t place) {
  std::string_view rest = text.substr(place);
  if (rest.empty()) return place + 1;
  TakeCharacter(rest);
  return text.size() - rest.size();
}

}  // namespace

Tokenizer::Tokenizer(const TokenizerOptions& options) : Op("Tokenizer"), options_(options) {
  Require(options.min_characters > 0, "mincharnum must be positive");
  for (const std::string& separator : options.separators) patterns_.emplace_back(separator);
  if (patterns_.empty()) patterns_.emplace_back(options.token);
}

Facts Tokenizer::Infer(const Inputs& in) const {
  if (!in[0].has_rank()) return {in[0].Like()};
  Dims dims = in[0].dims();
  dims.push_back(Dim::Unknown());
  return {Fact(ElementType::kString, std::move(dims))};
}

void Tokenizer::Cut(const Regex& pattern, std::string_view text, Tokens& tokens) const {
  const bool separates = !options_.separators.empty();
  const auto keep = [&](size_t begin, size_t end) {
    const std::string_view token = text.substr(begin, end - begin);
    if (!HasCharacters(token, options_.min_characters)) return false;
    tokens.push_back(token);
    return true;
  };
  for (size_t place = 0; place <= text.size();) {
    const std::optional<Regex::Match> match = pattern.Find(text, place);
    if (separates) keep(place, match ? match->begin : text.size());
    if (!match) break;
    const bool advances = separates ? match->end > match->begin : keep(match->begin, match->end);
    place = advances ? match->end : NextCharacter(text, match->begin);
  }
}

Tokenizer::Tokens Tokenizer::TokensOf(std::string_view text) const {
  Tokens tokens = {text};
  for (const Regex& pattern : patterns_) {
    for (const std::string_view piece : std::exchange(tokens, {})) Cut(pattern, piece, tokens);
  }
  return tokens;
}

Kernel Tokenizer::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    const Tensor& texts = call.input(0);
    std::vector<Tokens> rows(texts.count());
    size_t width = 0;
    for (size_t row = 0; row < rows.size(); ++row) {
      rows[row] = TokensOf(texts.StringAt(row));
      width = std::max(width, rows[row].size());
    }
    const size_t marks = options_.marks_ends && width > 0 ? 1 : 0;
    width += 2 * marks;
    Shape shape = texts.shape();
    shape.push_back(static_cast<int64_t>(width));
    const Tensor& result = call.Allocate(0, ElementType::kString, shape);
    size_t next = 0;
    for (const Tokens& tokens : rows) {
      const size_t end = next + width;
      if (marks != 0) result.SetString(next++, "\x02");
      for (const std::string_view token : tokens) result.SetString(next++, token);
      if (marks != 0) result.SetString(next++, "\x03");
      while (next < end) result.SetString(next++, options_.padding);
    }
  };
}

}  // namespace sanderling
