#ifndef SANDERLING_BASE_FORMAT_H_
#define SANDERLING_BASE_FORMAT_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace sanderling {

std::string ToString(int64_t value);
std::string ToString(uint64_t value);
// Seven significant digits: for messages, not for round trips.
std::string ToString(double value);
// As `[1,3,224]`.
std::string ToString(std::span<const int64_t> values);

// A reference to a number, a text, or anything with a `ToString` overload. It is type-erased so
// that the hundreds of call sites that only ever fail stay a few bytes each.
class FormatArgument {
 public:
  template <class T>
  FormatArgument(const T& value) : value_(&value), print_(&Print<T>) {}

  std::string Text() const { return print_(value_); }

 private:
  template <class T>
  static std::string Print(const void* erased) {
    const T& value = *static_cast<const T*>(erased);
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      return std::string(std::string_view(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      return ToString(static_cast<double>(value));
    } else if constexpr (std::is_integral_v<T>) {
      return ToString(
          static_cast<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>(value));
    } else {
      return ToString(value);
    }
  }

  const void* value_;
  std::string (*print_)(const void*);
};

std::string FormatList(const char* pattern, std::initializer_list<FormatArgument> arguments);

// `pattern` with each `{}` replaced by the next argument.
template <class... Arguments>
std::string Format(const char* pattern, const Arguments&... arguments) {
  return FormatList(pattern, {arguments...});
}

// Appends `item` to `list`, after `separator` unless it is the first.
void AppendItem(std::string& list, std::string_view item, std::string_view separator = ", ");

}  // namespace sanderling

#endif  // SANDERLING_BASE_FORMAT_H_
