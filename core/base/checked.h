// Arithmetic on sizes that come from a model or a feed, where overflow must be an error.
#ifndef SANDERLING_BASE_CHECKED_H_
#define SANDERLING_BASE_CHECKED_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace sanderling {

int64_t CheckedAdd(int64_t a, int64_t b);
int64_t CheckedSubtract(int64_t a, int64_t b);
int64_t CheckedMultiply(int64_t a, int64_t b);

// The product of `factors` as the size of a buffer or of scratch memory. Fails past the limit.
size_t CheckedBytes(std::initializer_list<uint64_t> factors);

// For `a >= 0` and `b > 0`.
template <class T>
constexpr T CeilDivide(T a, T b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

template <class T>
constexpr T RoundUp(T value, T multiple) {
  return CeilDivide(value, multiple) * multiple;
}

}  // namespace sanderling

#endif  // SANDERLING_BASE_CHECKED_H_
