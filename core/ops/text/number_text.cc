#include "ops/text/number_text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "base/error.h"
#include "kernels/elementwise/convert.h"

namespace sanderling {
namespace {

using enum ElementType;

// Tries ever more digits, because the tables of std::to_chars would add 100 KB to the engine. "%g"
// drops trailing zeros, so the search starts at the digits that the type always keeps.
template <class T>
std::string Shortest(T value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "INF" : "-INF";
  using Limits = std::numeric_limits<T>;
  std::array<char, 32> text{};
  for (int digits = Limits::digits10; digits <= Limits::max_digits10; ++digits) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, double{value});
    if (static_cast<T>(std::strtod(text.data(), nullptr)) == value) break;
  }
  return text.data();
}

std::string TextAt(const Tensor& numbers, size_t index) {
  if (numbers.type() == kFloat32) return ShortestText(numbers.data<float>()[index]);
  if (numbers.type() == kFloat64) return ShortestText(numbers.data<double>()[index]);
  if (numbers.type() == kUint64) return ToString(numbers.data<uint64_t>()[index]);
  return ToString(numbers.IntAt(index));
}

std::string Trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(kSpaces) + 1 - first));
}

// Reads a whole number exactly, which a double could not. Gives false for any other text.
bool ParseInteger(std::string_view text, uint64_t& bits) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), bits);
  if (is_negative) bits = -bits;
  return error == std::errc() && rest == text.data() + text.size();
}

}  // namespace

std::string ShortestText(float value) { return Shortest(value); }

std::string ShortestText(double value) { return Shortest(value); }

void PrintNumbers(const Tensor& numbers, const Tensor& texts) {
  for (size_t i = 0; i < numbers.count(); ++i) texts.SetString(i, TextAt(numbers, i));
}

void ParseNumbers(const Tensor& texts, const Tensor& numbers) {
  const ElementType type = numbers.type();
  for (size_t i = 0; i < texts.count(); ++i) {
    const std::string text = Trimmed(texts.StringAt(i));
    std::byte* const target = numbers.data() + i * ByteWidth(type);
    if (uint64_t bits = 0; IsInteger(type) && ParseInteger(text, bits)) {
      ConvertElements(kUint64, &bits, type, target, 1);
      continue;
    }
    char* rest = nullptr;
    const double value = std::strtod(text.c_str(), &rest);
    // A message quotes no more than the start of a text, which may be of any length.
    Require(!text.empty() && rest == text.c_str() + text.size(),
            "element {} is \"{}\", which is not a number", i, text.substr(0, 40));
    ConvertElements(kFloat64, &value, type, target, 1);
  }
}

}  // namespace sanderling
