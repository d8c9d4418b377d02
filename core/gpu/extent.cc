#include "gpu/extent.h"

#include <algorithm>
#include <numeric>

#include "base/checked.h"
#include "base/limits.h"

namespace sanderling::gpu {
namespace {

// Guesses must not overflow, however many are multiplied.
int64_t Bounded(int64_t guess) { return std::clamp(guess, -kMaxElements, kMaxElements); }

Extent Aligned(Extent extent, int alignment) {
  extent.alignment = std::max(extent.alignment, std::gcd(alignment, 4));
  return extent;
}

}  // namespace

Extent::Extent(int64_t value, Dim at_load, int64_t typical)
    : value(value),
      at_load(at_load),
      typical(Bounded(at_load.is_integer() ? value : typical)),
      alignment(at_load.is_integer() ? static_cast<int>(std::gcd(value, 4)) : 1) {}

Extent operator+(const Extent& a, const Extent& b) {
  return Aligned({CheckedAdd(a.value, b.value), a.at_load + b.at_load, a.typical + b.typical},
                 std::gcd(a.alignment, b.alignment));
}

Extent operator*(const Extent& a, const Extent& b) {
  if (a.is(0) || b.is(0)) return 0;
  return Aligned({CheckedMultiply(a.value, b.value), a.at_load * b.at_load, a.typical * b.typical},
                 a.alignment * b.alignment);
}

Extent CeilDivide(const Extent& a, int64_t b) {
  if (b == 1) return a;
  return {sanderling::CeilDivide(a.value, b), sanderling::CeilDivide(a.at_load, Dim(b)),
          sanderling::CeilDivide(a.typical, b)};
}

Extent Product(const Extents& sizes, size_t first, size_t last) {
  Extent product = 1;
  for (size_t axis = first; axis < std::min(last, sizes.size()); ++axis) {
    product = product * sizes[axis];
  }
  return product;
}

Extents StridesOf(const Extents& sizes) {
  Extents strides(sizes.size(), 1);
  for (size_t axis = sizes.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * sizes[axis];
  return strides;
}

Extent BroadcastStride(const Extent& size, Extent stride) {
  if (size.is_fixed()) return size.is(1) ? 0 : stride;
  stride.at_load = Dim::Unknown();
  if (size.value == 1) stride.value = 0;
  return stride;
}

}  // namespace sanderling::gpu
