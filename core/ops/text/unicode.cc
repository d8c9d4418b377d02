#include "ops/text/unicode.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cwctype>

namespace sanderling {

namespace {

// Stray byte `b` is carried as `kStrayBytes + b`, which no valid text contains.
constexpr char32_t kStrayBytes = 0xDC00;

size_t EncodedLength(char32_t character) {
  return character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
}

}  // namespace

char32_t TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  char32_t character = lead & (0x7F >> length);
  bool is_valid = length >= 2 && length <= 4 && length <= text.size();
  for (size_t i = 1; is_valid && i < length; ++i) {
    is_valid = (text[i] & 0xC0) == 0x80;
    character = character << 6 | (text[i] & 0x3F);
  }
  is_valid &= EncodedLength(character) == length && character <= 0x10FFFF &&
              (character < 0xD800 || character > 0xDFFF);
  text.remove_prefix(is_valid ? length : 1);
  return is_valid ? character : lead < 0x80 ? lead : kStrayBytes + lead;
}

void AppendCharacter(std::string& text, char32_t character) {
  if (character < 0x80 || (character & ~char32_t{0xFF}) == kStrayBytes) {
    return text.push_back(static_cast<char>(character));
  }
  const size_t length = EncodedLength(character);
  text.push_back(static_cast<char>(0xFF00 >> length | character >> 6 * (length - 1)));
  for (size_t i = length - 1; i-- > 0;) {
    text.push_back(static_cast<char>(0x80 | (character >> 6 * i & 0x3F)));
  }
}

// The C library of the WebAssembly build maps all of Unicode without a locale. A native one may
// map ASCII alone.
char32_t ToLower(char32_t character) { return std::towlower(character); }
char32_t ToUpper(char32_t character) { return std::towupper(character); }

}  // namespace sanderling
