#include "tensor/element_type.h"

#include <array>

#include "base/error.h"

namespace sanderling {
namespace {

enum Family : uint8_t { kOther, kFloat, kSigned, kUnsigned, kComplex };

struct Description {
  const char* name;
  uint8_t bits;
  Family family;
};

constexpr auto kTypes = std::to_array<Description>({
    {"undefined", 8, kOther},      {"float32", 32, kFloat},   {"uint8", 8, kUnsigned},
    {"int8", 8, kSigned},          {"uint16", 16, kUnsigned}, {"int16", 16, kSigned},
    {"int32", 32, kSigned},        {"int64", 64, kSigned},    {"string", 8 * sizeof(void*), kOther},
    {"bool", 8, kOther},           {"float16", 16, kFloat},   {"float64", 64, kFloat},
    {"uint32", 32, kUnsigned},     {"uint64", 64, kUnsigned}, {"complex64", 64, kComplex},
    {"complex128", 128, kComplex}, {"bfloat16", 16, kFloat},  {"float8e4m3fn", 8, kFloat},
    {"float8e4m3fnuz", 8, kFloat}, {"float8e5m2", 8, kFloat}, {"float8e5m2fnuz", 8, kFloat},
    {"uint4", 4, kUnsigned},       {"int4", 4, kSigned},      {"float4e2m1", 4, kFloat},
    {"float8e8m0", 8, kFloat},     {"uint2", 2, kUnsigned},   {"int2", 2, kSigned},
    {"float6e2m3", 6, kFloat},     {"float6e3m2", 6, kFloat},
});

const Description& Describe(ElementType type) { return kTypes[static_cast<size_t>(type)]; }

}  // namespace

ElementType ElementTypeFromCode(int64_t code) {
  if (code <= 0) Fail(ErrorCode::kInvalidModel, "{} is not the number of an element type", code);
  if (code >= std::ssize(kTypes)) {
    Fail(ErrorCode::kUnsupported, "element type number {} is not supported", code);
  }
  if (kTypes[code].family == kComplex) {
    Fail(ErrorCode::kUnsupported, "the element type {} is not supported", kTypes[code].name);
  }
  return static_cast<ElementType>(code);
}

std::string ToString(ElementType type) { return Describe(type).name; }

size_t ByteWidth(ElementType type) { return (Describe(type).bits + 7) / 8; }

int BitWidth(ElementType type) { return Describe(type).bits; }

bool IsFloat(ElementType type) { return Describe(type).family == kFloat; }

bool IsInteger(ElementType type) {
  return Describe(type).family == kSigned || Describe(type).family == kUnsigned;
}

bool IsSignedInteger(ElementType type) { return Describe(type).family == kSigned; }

}  // namespace sanderling
