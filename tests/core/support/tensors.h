// Tensors for tests: literals, seeded random ones, and comparisons.
#ifndef SANDERLING_SUPPORT_TENSORS_H_
#define SANDERLING_SUPPORT_TENSORS_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "tensor/tensor.h"

namespace sanderling {

// Fails unless `count` elements fill `shape`.
Tensor TensorFrom(ElementType type, const Shape& shape, const void* elements, size_t count);

template <class T>
Tensor TensorOf(const Shape& shape, std::initializer_list<T> values) {
  return TensorFrom(ElementTypeOf<T>(), shape, values.begin(), values.size());
}
template <class T>
Tensor TensorOf(const Shape& shape, const std::vector<T>& values) {
  return TensorFrom(ElementTypeOf<T>(), shape, values.data(), values.size());
}
Tensor Floats(const Shape& shape, const std::vector<float>& values);
Tensor Int64s(const Shape& shape, const Ints& values);
// A vector.
Tensor Int64s(const Ints& values);
Tensor Strings(const Shape& shape, const std::vector<std::string>& values);
// Of any numeric type or bool, converted as by Cast.
Tensor Numbers(ElementType type, const Shape& shape, const std::vector<double>& values);

// Uniform in [low, high], and the same for one seed on every platform.
Tensor RandomTensor(ElementType type, const Shape& shape, uint32_t seed, double low, double high);
// In [-1, 1].
Tensor RandomFloats(const Shape& shape, uint32_t seed);

// The elements of a numeric or bool tensor.
std::vector<double> NumbersOf(const Tensor& tensor);

// Elements may differ by `absolute + relative * |expected|`. A NaN matches any NaN.
struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-6;
};

// The first difference in type, shape or bits, in words; empty if there is none. A NaN matches any
// NaN.
std::string Difference(const Tensor& actual, const Tensor& expected);
// Likewise, but floats need only be close.
std::string Difference(const Tensor& actual, const Tensor& expected, Tolerance tolerance);

// These fail the test, saying where, and let it go on.
void ExpectEqual(const Tensor& actual, const Tensor& expected);
void ExpectClose(const Tensor& actual, const Tensor& expected, Tolerance tolerance = {});
// `action` must throw an Error whose message holds `text`.
void ExpectError(std::string_view text, FunctionRef<void()> action);

}  // namespace sanderling

// EXPECT_ERROR(RunOperator(...), "out of range");
#define EXPECT_ERROR(expression, text) \
  ::sanderling::ExpectError(text, [&] { static_cast<void>(expression); })

#endif  // SANDERLING_SUPPORT_TENSORS_H_
