#include "gpu/wgsl/source.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/error.h"

namespace sanderling::gpu {
namespace {

bool IsNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

std::string Unrolled(std::string_view text) {
  std::string result;
  for (size_t mark; (mark = text.find('#')) != std::string_view::npos;) {
    const size_t start = text.rfind('\n', mark) + 1;
    const size_t end = std::min(text.find('\n', mark), text.size() - 1) + 1;
    int count = 0;
    const char* rest = std::from_chars(&text[mark] + 1, &text[end - 1], count).ptr + 1;
    result += text.substr(0, start);
    for (int turn = 0; turn < count; ++turn) {
      result += text.substr(start, mark - start);
      for (const char c : std::string_view(rest, &text[end - 1] + 1)) {
        c == '#' ? result += std::to_string(turn) : result += c;
      }
    }
    text.remove_prefix(end);
  }
  return result += text;
}

}  // namespace

std::string Source::Fill(std::string_view pattern, Arguments arguments) {
  // An argument is printed when it is first met, so one that is not used takes no uniform.
  std::vector<std::string> printed(arguments.size());
  std::string text;
  for (size_t mark; (mark = pattern.find('$')) != std::string_view::npos;) {
    text += pattern.substr(0, mark);
    pattern.remove_prefix(mark + 1);
    const std::string_view name(pattern.begin(),
                                std::ranges::find_if_not(pattern, IsNameCharacter));
    const Argument* argument = std::ranges::find(arguments, name, &Argument::name_);
    if (argument == arguments.end()) Fail(ErrorCode::kInternal, "a shader lacks its {}", name);
    std::string& value = printed[argument - arguments.begin()];
    if (value.empty()) value = argument->print_(*this, argument->name_, argument->value_);
    text += value;
    pattern.remove_prefix(name.size());
  }
  return Unrolled(text += pattern);
}

void Source::Add(std::string_view pattern, Arguments arguments) {
  const std::string text = Fill(pattern, arguments);
  text_ += text;
  text_ += '\n';
}

std::string Source::NewName(std::string_view stem) { return Format("{}_{}", stem, names_++); }

std::string Source::Function(std::string_view type, std::string_view body, Arguments arguments) {
  const std::string statements = Fill(body, arguments);
  std::string name = NewName("t");
  Add("fn $name(i: u32) -> $type { $statements }",
      {{"name", name}, {"type", type}, {"statements", statements}});
  return name;
}

std::string Source::Uniform(std::string_view stem, std::string_view type, uint32_t bits) {
  const std::string name = std::string(stem) + std::to_string(uniforms_.size());
  fields_.append(name).append(": ").append(type).append(", ");
  uniforms_.push_back(bits);
  return "u." + name;
}

std::string Source::Text() const {
  return "struct Uniforms { " + fields_ + "}\n@group(0) @binding(0) var<uniform> u: Uniforms;\n" +
         text_;
}

std::string Source::Print(const char* name, const Extent& extent) {
  return extent.is(1) ? "1u" : Uniform(name, "u32", static_cast<uint32_t>(extent.value));
}

// A division by a literal 0 does not compile, even where it is never reached.
std::string Source::Print(const char* name, const Literal& literal) {
  const Extent& extent = literal.extent;
  if (!extent.is_fixed() || extent.value == 0) return Print(name, extent);
  return std::to_string(static_cast<uint32_t>(extent.value)) + 'u';
}

std::string Source::Print(const char* name, float value) {
  return Uniform(name, "f32", std::bit_cast<uint32_t>(value));
}

}  // namespace sanderling::gpu
