#include "gpu/wgsl/storage.h"

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "gpu/wgsl/types.h"

namespace sanderling::gpu {
namespace {

using enum ElementType;

// Every operand is an array of vec4u, so that one binding serves loads of any width.
constexpr size_t kVectorBytes = 16;

// `$element` is left for the part.
std::string Load(ElementType type, int width) {
  const size_t bytes = ByteWidth(type);
  if (type == kFloat16) {
    return width == 1
               ? "return unpack2x16float($element[i / 2 % 4])[i % 2];"
               : "let w = i / 2 % 4; "
                 "return vec4(unpack2x16float($element[w]), unpack2x16float($element[w + 1]));";
  }
  if (bytes == 4) {
    return Format("return bitcast<{}>($element{});", WgslType(type, width),
                  width == 1 ? "[i % 4]" : "");
  }
  if (width == 4) {
    if (bytes != 1) return "";
    return Format(
        "let w = vec4({}($element[i / 4 % 4])); "
        "return vec4i((w << vec4u(24, 16, 8, 0)) >> vec4u(24));",
        Signedness(type));
  }
  if (bytes == 8) return "return vec2($element[i % 2 * 2], $element[i % 2 * 2 + 1]);";
  return Format("return i32(extractBits({}($element[i / {} % 4]), i % {} * {}, {}));",
                Signedness(type), 4 / bytes, 4 / bytes, 8 * bytes, 8 * bytes);
}

}  // namespace

size_t Storage::Bind(size_t input, const Tensor& constant, size_t bytes) {
  program_.operands.push_back({input, constant, TakeBindings(bytes)});
  return program_.operands.size() - 1;
}

void Storage::BindOutput(size_t bytes) { program_.output_parts = TakeBindings(bytes); }

std::string Storage::Reader(size_t operand, ElementType type, int width) {
  const std::string load = Load(type, width);
  if (load.empty()) return "";
  const std::string access =
      OnElement(Format("in{}", operand), program_.operands[operand].parts, kVectorBytes, load);
  return source_.Function(WgslType(type, width), "let n = i / $count; $access",
                          {{"count", kVectorBytes / ByteWidth(type)}, {"access", access}});
}

std::string Storage::Writer(ElementType type, int width) {
  const size_t bytes = ByteWidth(type);
  std::string body;
  if (bytes == 8 && width == 4) {
    body = source_.Fill("\n#4 $write(i + #, value[#]);\n", {{"write", Writer(type, 1)}});
  } else {
    const size_t unit_bytes = std::max<size_t>(bytes * width, 4);
    const uint32_t mask = bytes < 4 ? (1u << 8 * bytes) - 1 : UINT32_MAX;
    const char* store = bytes >= 4   ? "$element = bits;"
                        : width == 1 ? "atomicAnd(&$element, ~(mask << shift)); "
                                       "atomicOr(&$element, bits << shift);"
                        : bytes == 2 ? "$element = bits.xz | (bits.yw << vec2u(16));"
                                     : "$element = dot(bits, vec4u(1, 1 << 8, 1 << 16, 1 << 24));";
    const char* words = bytes == 8 ? "vec2u" : width == 1 ? "u32" : "vec4u";
    const char* bits = type != kFloat16 ? "bitcast<$words>(value) & $words(mask)"
                       : width == 1     ? "half_bits(value)"
                                        : "vec4(half_bits(value.x), half_bits(value.y), "
                                          "half_bits(value.z), half_bits(value.w))";
    if (bytes * width >= 4) {
      output_unit_ = unit_bytes == 4 ? "u32" : unit_bytes == 8 ? "vec2u" : "vec4u";
    }
    body = source_.Fill(R"(
  const mask: u32 = $mask;
  let bits = $bits;
  let n = i / $count;
  let shift = i % $count * $size;
  $store
)",
                        {{"mask", mask},
                         {"bits", source_.Fill(bits, {{"words", words}})},
                         {"count", unit_bytes / bytes},
                         {"size", 8 * bytes},
                         {"store", OnElement("out", program_.output_parts, unit_bytes, store)}});
  }
  std::string name = source_.NewName("write");
  source_.Add("fn $name(i: u32, value: $T) {$body}",
              {{"name", name}, {"T", WgslType(type, width)}, {"body", body}});
  return name;
}

std::string Storage::OnOutputWord(std::string_view statement) {
  return OnElement("out", program_.output_parts, 4, statement);
}

void Storage::Declare() {
  size_t binding = 0;
  const auto declare = [&](const std::string& name, const char* access, const char* unit) {
    source_.Add("@group(0) @binding($binding) var<storage, $access> $name: array<$unit>;",
                {{"binding", ++binding}, {"access", access}, {"name", name}, {"unit", unit}});
  };
  for (size_t operand = 0; operand < program_.operands.size(); ++operand) {
    for (size_t part = 0; part < program_.operands[operand].parts; ++part) {
      declare(Format("in{}_{}", operand, part), "read", "vec4u");
    }
  }
  for (size_t part = 0; part < program_.output_parts; ++part) {
    declare(Format("out_{}", part), "read_write", output_unit_);
  }
  if (program_.fault_sites.empty()) return;
  TakeBindings(1);
  declare("faults", "read_write", "atomic<u32>");
}

size_t Storage::TakeBindings(size_t bytes) {
  const size_t parts = PartCount(capabilities_, static_cast<double>(bytes));
  bindings_ += parts;
  if (bindings_ > capabilities_.max_storage_buffers) {
    Fail(ErrorCode::kLimitExceeded,
         "its tensors take at least {} buffers of {} bytes, but the GPU binds only {} at a time",
         bindings_, PartBytes(capabilities_), capabilities_.max_storage_buffers);
  }
  return parts;
}

std::string Storage::OnElement(const std::string& variable, size_t parts, size_t unit_bytes,
                               std::string_view statement) {
  if (parts == 1) return source_.Fill(statement, {{"element", variable + "_0[n]"}});
  const size_t units = PartBytes(capabilities_) / unit_bytes;
  std::string cases;
  for (size_t part = 0; part < parts; ++part) {
    const std::string element = Format("{}_{}[n % {}]", variable, part, units);
    cases += source_.Fill("case $part$other { $statement } ",
                          {{"part", part},
                           {"other", part == 0 ? ", default" : ""},
                           {"statement", source_.Fill(statement, {{"element", element}})}});
  }
  return source_.Fill("switch (n / $units) { $cases}", {{"units", units}, {"cases", cases}});
}

}  // namespace sanderling::gpu
