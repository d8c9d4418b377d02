#ifndef SANDERLING_GPU_EXTENT_H_
#define SANDERLING_GPU_EXTENT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/dim.h"

namespace sanderling::gpu {

// A size, a stride or an offset while a shader is written. Only its `value` belongs to one run, and
// it goes into a uniform. The shader's text follows from the rest, which is known at load, so that
// another count of tokens compiles nothing.
struct Extent {
  Extent(int64_t fixed = 0) : Extent(fixed, fixed, fixed) {}
  Extent(int64_t value, Dim at_load, int64_t typical);

  // Of which nothing is known at load.
  static Extent Varying(int64_t value) { return {value, Dim::Unknown(), 1}; }

  bool is_fixed() const { return at_load.is_integer(); }
  bool is(int64_t fixed) const { return at_load == fixed; }
  bool is_multiple_of(int width) const { return alignment % width == 0; }

  int64_t value;
  Dim at_load;
  // A guess of its usual value, by which tiles are chosen.
  int64_t typical;
  // 1, 2 or 4: what divides it in every run.
  int alignment;
};

using Extents = std::vector<Extent>;

Extent operator+(const Extent& a, const Extent& b);
Extent operator*(const Extent& a, const Extent& b);
Extent CeilDivide(const Extent& a, int64_t b);

// Of the axes [first, last).
Extent Product(const Extents& sizes, size_t first = 0, size_t last = SIZE_MAX);
// Of a row-major tensor.
Extents StridesOf(const Extents& sizes);
// `stride` along an axis that may be broadcast: 0 in a run in which its `size` is 1.
Extent BroadcastStride(const Extent& size, Extent stride);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_EXTENT_H_
