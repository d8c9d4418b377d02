#ifndef SANDERLING_KERNELS_SIMD_UNROLL_H_
#define SANDERLING_KERNELS_SIMD_UNROLL_H_

#include <cstddef>
#include <type_traits>
#include <utility>

// For a lambda that touches a tile's vectors: a call would move them all to memory.
#define SANDERLING_INLINE_LAMBDA __attribute__((always_inline))

// Hides what LLVM knows of an integer or a pointer. Otherwise it works out every address of an
// unrolled tile before the loop, and the browser, which has eleven registers for them, spills them.
#define SANDERLING_OPAQUE(value) asm volatile("" : "+r"(value))

namespace sanderling {

// Calls `body(i)` for each `i` in [0, kCount), as a constant, so that an array that it indexes can
// live in registers.
template <size_t kCount, class Body>
[[gnu::always_inline]] inline void Unroll(const Body& body) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) SANDERLING_INLINE_LAMBDA {
    [[clang::always_inline]] (body(std::integral_constant<size_t, kIndex>()), ...);
  }(std::make_index_sequence<kCount>());
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_UNROLL_H_
