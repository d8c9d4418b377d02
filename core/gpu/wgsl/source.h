// Writing WGSL from templates.
#ifndef SANDERLING_GPU_WGSL_SOURCE_H_
#define SANDERLING_GPU_WGSL_SOURCE_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/extent.h"

namespace sanderling::gpu {

class Source;

// An extent that is printed as a number if it is fixed. A division by it is then a multiplication,
// but the shader serves no other size.
struct Literal {
  Extent extent;
};

// What a template's `$name` stands for. It refers to its value, so it lasts for one call.
//
// | Text | itself |
// | An integer or a bool | a literal |
// | An Extent | a uniform u32, which wraps around if it is negative |
// | A float | a uniform f32, which may be infinite as a literal may not |
class Argument {
 public:
  template <class T>
  Argument(const char* name, const T& value) : name_(name), value_(&value), print_(&Print<T>) {}

 private:
  friend class Source;

  template <class T>
  static std::string Print(Source& source, const char* name, const void* erased);

  const char* name_;
  const void* value_;
  std::string (*print_)(Source&, const char*, const void*);
};

using Arguments = std::initializer_list<Argument>;

// The text of one shader, and the values of its uniforms.
class Source {
 public:
  // `pattern` with each `$name` replaced. A line that starts with `#count` is repeated that many
  // times, with 0, 1 and so on for each later `#`: this unrolls a loop in every compiler.
  std::string Fill(std::string_view pattern, Arguments arguments);
  // Adds declarations, whose order does not matter in WGSL.
  void Add(std::string_view pattern, Arguments arguments = {});

  // A name that nothing else has.
  std::string NewName(std::string_view stem);
  // Adds `fn name(i: u32) -> type` with this body, and gives its name.
  std::string Function(std::string_view type, std::string_view body, Arguments arguments = {});

  // An expression for a new uniform.
  std::string Uniform(std::string_view stem, std::string_view type, uint32_t bits);

  const std::vector<uint32_t>& uniforms() const { return uniforms_; }
  // All declarations, with that of the uniforms at binding 0.
  std::string Text() const;

  // How arguments are printed.
  std::string Print(const char* name, const Extent& extent);
  std::string Print(const char* name, const Literal& literal);
  std::string Print(const char* name, float value);

 private:
  std::string text_;
  std::string fields_;
  std::vector<uint32_t> uniforms_;
  int names_ = 0;
};

template <class T>
std::string Argument::Print(Source& source, const char* name, const void* erased) {
  const T& value = *static_cast<const T*>(erased);
  if constexpr (std::convertible_to<const T&, std::string_view>) {
    return std::string(std::string_view(value));
  } else if constexpr (std::same_as<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::integral<T>) {
    return std::to_string(value);
  } else {
    return source.Print(name, value);
  }
}

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_WGSL_SOURCE_H_
