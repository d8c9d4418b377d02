#ifndef SANDERLING_TENSOR_ELEMENT_TYPE_H_
#define SANDERLING_TENSOR_ELEMENT_TYPE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace sanderling {

// Numbered as in ONNX's TensorProto.DataType. Complex types are refused at import.
enum class ElementType : uint8_t {
  kUndefined = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kBfloat16 = 16,
  kFloat8E4M3Fn = 17,
  kFloat8E4M3Fnuz = 18,
  kFloat8E5M2 = 19,
  kFloat8E5M2Fnuz = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2M1 = 23,
  kFloat8E8M0 = 24,
  kUint2 = 25,
  kInt2 = 26,
  kFloat6E2M3 = 27,
  kFloat6E3M2 = 28,
};

// The element of a string tensor. Being a pointer, it moves like a number; null is the empty
// string.
using StringHandle = const std::string*;

// The type with ONNX's number `code`. Fails, by name, for complex and unknown types.
ElementType ElementTypeFromCode(int64_t code);

// The name that JavaScript uses, such as "float32".
std::string ToString(ElementType type);

// Bytes that one element takes in a Tensor. Types narrower than a byte take a whole one there, with
// signed integers sign-extended, and a bool is a byte that is 0 or 1.
size_t ByteWidth(ElementType type);

// Bits that one element takes in a file or in JavaScript.
int BitWidth(ElementType type);

bool IsFloat(ElementType type);
bool IsInteger(ElementType type);
bool IsSignedInteger(ElementType type);

// The element type whose values are `T`s.
template <class T>
consteval ElementType ElementTypeOf() {
  using enum ElementType;
  if constexpr (std::is_same_v<T, bool>) {
    return kBool;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? kFloat32 : kFloat64;
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? kInt8 : sizeof(T) == 2 ? kInt16 : sizeof(T) == 4 ? kInt32 : kInt64;
  } else {
    static_assert(std::is_unsigned_v<T>);
    return sizeof(T) == 1 ? kUint8 : sizeof(T) == 2 ? kUint16 : sizeof(T) == 4 ? kUint32 : kUint64;
  }
}

}  // namespace sanderling

#endif  // SANDERLING_TENSOR_ELEMENT_TYPE_H_
