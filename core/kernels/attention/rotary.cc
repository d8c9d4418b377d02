#include "kernels/attention/rotary.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

namespace sanderling {
namespace {

void RotateRow(const Rotation& rotation, const float* x, const float* cosines, const float* sines,
               float* y) {
  const size_t pairs = rotation.pairs;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < pairs; i += kLanes) {
    const size_t first = rotation.interleaved ? 2 * i : i;
    const size_t second = first + (rotation.interleaved ? kLanes : pairs);
    const F32x4 p = Load4(x + first);
    const F32x4 q = Load4(x + second);
    const F32x4 a = rotation.interleaved ? hn::ConcatEven(kF32, q, p) : p;
    const F32x4 b = rotation.interleaved ? hn::ConcatOdd(kF32, q, p) : q;
    const F32x4 real = a * Load4(cosines + i) - b * Load4(sines + i);
    const F32x4 imaginary = a * Load4(sines + i) + b * Load4(cosines + i);
    const size_t left = pairs - i;
    if (rotation.interleaved) {
      StoreFirst(hn::InterleaveLower(kF32, real, imaginary), y + first, 2 * left);
      if (left > 2)
        StoreFirst(hn::InterleaveUpper(kF32, real, imaginary), y + second, 2 * left - kLanes);
    } else {
      StoreFirst(real, y + first, left);
      StoreFirst(imaginary, y + second, left);
    }
  }
}

}  // namespace

void Rotate(const Rotation& rotation, const float* x, const float* cosines, const float* sines,
            float* y) {
  const size_t last = rotation.sizes.size() - 1;
  const size_t width = rotation.sizes[last];
  ParallelFor(rotation.sizes.Count(0, last), 4 * width, [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) {
      size_t angle = 0;
      for (size_t axis = last, rest = row; axis-- > 0;) {
        const size_t size = rotation.sizes[axis];
        angle += rest % size * static_cast<size_t>(rotation.angle_strides[axis]);
        rest /= size;
      }
      const size_t start = row * width;
      RotateRow(rotation, x + start, cosines + angle, sines + angle, y + start);
      std::copy(x + start + 2 * rotation.pairs, x + start + width, y + start + 2 * rotation.pairs);
    }
  });
}

}  // namespace sanderling
