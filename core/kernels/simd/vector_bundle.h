// Four vectors that go through a long function side by side, one instruction at a time. The
// processor then always has independent work at hand, and each constant is loaded once for all
// four, which makes a sigmoid a quarter quicker. Every lane gets the bits that it would get alone.
#ifndef SANDERLING_KERNELS_SIMD_VECTOR_BUNDLE_H_
#define SANDERLING_KERNELS_SIMD_VECTOR_BUNDLE_H_

#include <cstddef>
#include <functional>
#include <type_traits>

#include "kernels/simd/simd.h"

namespace sanderling {

// With four parts, three values fit the fourteen registers that V8 has on x86-64.
struct F32x16 {
  static constexpr size_t kParts = 4;
  F32x4 parts[kParts];
};

template <class... Operands>
concept AnyBundle = (std::is_same_v<Operands, F32x16> || ...);

HWY_INLINE F32x4 PartOf(F32x4 shared, size_t /*part*/) { return shared; }
HWY_INLINE F32x4 PartOf(const F32x16& bundle, size_t part) { return bundle.parts[part]; }

// `function` of vectors, for each part if some operand is a bundle.
template <class F, class... Operands>
HWY_INLINE auto EachPart(F function, const Operands&... operands) {
  if constexpr (AnyBundle<Operands...>) {
    F32x16 result;
    for (size_t part = 0; part < F32x16::kParts; ++part) {
      result.parts[part] = function(PartOf(operands, part)...);
#ifdef __wasm__
      // Without it LLVM would finish one part before it began the next.
      asm volatile("" : "+r"(result.parts[part].raw));
#endif
    }
    return result;
  } else {
    return function(operands...);
  }
}

// Each of these names gains an overload for operands among which is a bundle.
#define SANDERLING_FOR_BUNDLES(name, function)                             \
  template <class A, class... Rest>                                        \
    requires AnyBundle<A, Rest...>                                         \
  HWY_INLINE F32x16 name(const A& a, const Rest&... rest) {                \
    return EachPart([](auto... x) { return function(x...); }, a, rest...); \
  }

SANDERLING_FOR_BUNDLES(MultiplyAdd, MultiplyAdd)
SANDERLING_FOR_BUNDLES(MultiplySubtract, MultiplySubtract)
SANDERLING_FOR_BUNDLES(PseudoMin, PseudoMin)
SANDERLING_FOR_BUNDLES(PseudoMax, PseudoMax)
SANDERLING_FOR_BUNDLES(Abs, hn::Abs)
#undef SANDERLING_FOR_BUNDLES

template <class A, class B>
  requires AnyBundle<A, B>
HWY_INLINE F32x16 operator+(const A& a, const B& b) {
  return EachPart(std::plus(), a, b);
}

template <class A, class B>
  requires AnyBundle<A, B>
HWY_INLINE F32x16 operator-(const A& a, const B& b) {
  return EachPart(std::minus(), a, b);
}

template <class A, class B>
  requires AnyBundle<A, B>
HWY_INLINE F32x16 operator*(const A& a, const B& b) {
  return EachPart(std::multiplies(), a, b);
}

template <class A, class B>
  requires AnyBundle<A, B>
HWY_INLINE F32x16 operator/(const A& a, const B& b) {
  return EachPart(std::divides(), a, b);
}

HWY_INLINE F32x16 Load16(const float* from) {
  return {{Load4(from), Load4(from + kLanes), Load4(from + 2 * kLanes), Load4(from + 3 * kLanes)}};
}

HWY_INLINE void Store16(const F32x16& bundle, float* to) {
  for (size_t part = 0; part < F32x16::kParts; ++part)
    Store4(bundle.parts[part], to + part * kLanes);
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_VECTOR_BUNDLE_H_
