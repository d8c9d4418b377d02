// The instructions behind each DotForm.
#ifndef SANDERLING_KERNELS_INTEGER_DOTS_H_
#define SANDERLING_KERNELS_INTEGER_DOTS_H_

#include <cstdint>
#include <type_traits>

#include "kernels/integer/byte_vectors.h"
#include "kernels/integer/product.h"

namespace sanderling {

inline constexpr hn::Full128<int8_t> kI8;

constexpr bool SumsInTwos(DotForm form) {
  return form == DotForm::kNarrowQuads || form == DotForm::kGuardedQuads;
}

// A vector of ones that V8 cannot see is constant. It would rematerialise a constant before every
// use, in the inner loop.
HWY_INLINE I16x8 HiddenOnes() {
  static const volatile int16_t one = 1;
  return hn::Set(kI16, one);
}

// pmaddubsw: uint8 inputs times int8 weights, with adjacent products added in int16.
HWY_INLINE I16x8 SumsOfTwo(I32x4 words, I32x4 weights) {
#ifdef __wasm_relaxed_simd__
  return I16x8{wasm_i16x8_relaxed_dot_i8x16_i7x16(weights.raw, words.raw)};
#else
  return hn::SatWidenMulPairwiseAdd(kI16, hn::BitCast(kU8, words), hn::BitCast(kI8, weights));
#endif
}

template <DotForm kForm>
HWY_INLINE I32x4 AddDots(I32x4 words, I32x4 weights, I32x4 sums, I16x8 ones) {
  if constexpr (kForm == DotForm::kPairs) {
    return hn::Add(
        sums, hn::WidenMulPairwiseAdd(kI32, hn::BitCast(kI16, words), hn::BitCast(kI16, weights)));
  } else if constexpr (SumsInTwos(kForm)) {
    return hn::Add(sums, hn::WidenMulPairwiseAdd(kI32, SumsOfTwo(words, weights), ones));
  } else {
#ifdef __wasm_relaxed_simd__
    return I32x4{wasm_i32x4_relaxed_dot_i8x16_i7x16_add(weights.raw, words.raw, sums.raw)};
#else
    const hn::Full128<std::conditional_t<kForm == DotForm::kSignedQuads, int8_t, uint8_t> > input;
    return hn::SumOfMulQuadAccumulate(kI32, hn::BitCast(input, words), hn::BitCast(kI8, weights),
                                      sums);
#endif
  }
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_DOTS_H_
