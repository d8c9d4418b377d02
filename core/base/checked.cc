#include "base/checked.h"

#include "base/error.h"
#include "base/limits.h"

namespace sanderling {

int64_t CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  Require(!__builtin_add_overflow(a, b, &sum), "the size {} + {} overflows", a, b);
  return sum;
}

int64_t CheckedSubtract(int64_t a, int64_t b) {
  int64_t difference = 0;
  Require(!__builtin_sub_overflow(a, b, &difference), "the size {} - {} overflows", a, b);
  return difference;
}

int64_t CheckedMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  Require(!__builtin_mul_overflow(a, b, &product), "the size {} * {} overflows", a, b);
  return product;
}

size_t CheckedBytes(std::initializer_list<uint64_t> factors) {
  // A double is exact up to the limit, and cannot overflow beyond it.
  double bytes = 1;
  for (const uint64_t factor : factors) bytes *= static_cast<double>(factor);
  if (bytes > kMaxBufferBytes) {
    Fail(ErrorCode::kOutOfMemory, "{} bytes are needed in one piece, but the limit is {}", bytes,
         kMaxBufferBytes);
  }
  return static_cast<size_t>(bytes);
}

}  // namespace sanderling
