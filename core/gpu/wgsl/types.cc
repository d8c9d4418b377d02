#include "gpu/wgsl/types.h"

#include "base/format.h"

namespace sanderling::gpu {

using enum ElementType;

bool HasWgslType(ElementType type) {
  if (IsInteger(type)) return ByteWidth(type) < 4 || IsSignedInteger(type);
  return type == kFloat32 || type == kFloat16 || type == kBool;
}

const char* WgslType(ElementType type, int width) {
  if (type == kInt64) return width == 1 ? "vec2u" : "array<vec2u, 4>";
  if (IsFloat(type)) return width == 1 ? "f32" : "vec4f";
  return width == 1 ? "i32" : "vec4i";
}

const char* Signedness(ElementType type) { return IsSignedInteger(type) ? "i32" : "u32"; }

std::string Converted(std::string_view x, ElementType from, ElementType to) {
  const auto choose = [&](const char* of_float, const char* of_long, const char* of_int) {
    return Format(IsFloat(from) ? of_float : from == kInt64 ? of_long : of_int, x);
  };
  if (to == kBool) {
    return choose("i32((bitcast<u32>({}) << 1) != 0)", "i32(any({} != vec2u()))", "i32({} != 0)");
  }
  if (to == kInt64) return choose("long_of_float({})", "{}", "long_of({})");
  if (IsFloat(to)) {
    const std::string wide = choose("{}", "float_of_long({})", "f32({})");
    return to == kFloat16 ? Format("unpack2x16float(half_bits({})).x", wide) : wide;
  }
  std::string wide = choose("int_of_float({})", "i32({}.x)", "{}");
  if (to == kInt32) return wide;
  if (IsFloat(from) && BitWidth(to) < 8) {
    const int low = IsSignedInteger(to) ? -(1 << (BitWidth(to) - 1)) : 0;
    return Format("or_zero({}, {}, {})", wide, low, low + (1 << BitWidth(to)) - 1);
  }
  return Format("i32(extractBits({}({}), 0, {}))", Signedness(to), wide, BitWidth(to));
}

}  // namespace sanderling::gpu
