#include "base/format.h"

#include <array>
#include <cstdio>

namespace sanderling {

std::string ToString(int64_t value) { return std::to_string(value); }

std::string ToString(uint64_t value) { return std::to_string(value); }

std::string ToString(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.7g", value);
  return text.data();
}

std::string ToString(std::span<const int64_t> values) {
  std::string list;
  for (const int64_t value : values) AppendItem(list, ToString(value), ",");
  return "[" + list + "]";
}

std::string FormatList(const char* pattern, std::initializer_list<FormatArgument> arguments) {
  std::string text;
  std::string_view rest = pattern;
  for (const FormatArgument& argument : arguments) {
    const size_t hole = rest.find("{}");
    if (hole == std::string_view::npos) break;
    text.append(rest.substr(0, hole)).append(argument.Text());
    rest.remove_prefix(hole + 2);
  }
  return text.append(rest);
}

void AppendItem(std::string& list, std::string_view item, std::string_view separator) {
  if (!list.empty()) list.append(separator);
  list.append(item);
}

}  // namespace sanderling
