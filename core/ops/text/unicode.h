#ifndef SANDERLING_OPS_TEXT_UNICODE_H_
#define SANDERLING_OPS_TEXT_UNICODE_H_

#include <string>
#include <string_view>

namespace sanderling {

// Removes the first character from the UTF-8 `text`, which must not be empty, and gives it. A byte
// that starts no valid character comes back as a lone surrogate that AppendCharacter restores.
char32_t TakeCharacter(std::string_view& text);

void AppendCharacter(std::string& text, char32_t character);

// Unicode's simple case mappings, one character for one, whatever the language.
char32_t ToLower(char32_t character);
char32_t ToUpper(char32_t character);

}  // namespace sanderling

#endif  // SANDERLING_OPS_TEXT_UNICODE_H_
