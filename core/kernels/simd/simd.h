// The vectors that every kernel works on, and the few operations that Highway lacks or makes slow
// in WebAssembly. Only the .cc files of this folder, and headers private to them, include it.
#ifndef SANDERLING_KERNELS_SIMD_SIMD_H_
#define SANDERLING_KERNELS_SIMD_SIMD_H_

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

// Keeps the instruction that makes `vector` where it is written. Left alone, LLVM reorders the
// multiply-adds of a tile so that every operand is live at once, and the browser spills them.
#ifdef __wasm__
#define SANDERLING_PIN(vector) asm volatile("" : "+r"((vector).raw) : : "memory")
#else
#define SANDERLING_PIN(vector) static_cast<void>(vector)
#endif

namespace sanderling {

namespace hn = hwy::HWY_NAMESPACE;

// The 32-bit lanes of a vector, which has 128 bits on every target.
inline constexpr size_t kLanes = 4;

inline constexpr hn::Full128<float> kF32;
inline constexpr hn::Full128<int32_t> kI32;
using F32x4 = hn::Vec128<float>;
using I32x4 = hn::Vec128<int32_t>;

#ifdef __wasm_relaxed_simd__
inline constexpr bool kRelaxedSimd = true;
#else
inline constexpr bool kRelaxedSimd = false;
#endif

// Loads and stores need no alignment.
HWY_INLINE F32x4 Load4(const float* from) { return hn::LoadU(kF32, from); }
HWY_INLINE void Store4(F32x4 vector, float* to) { hn::StoreU(vector, kF32, to); }

HWY_INLINE F32x4 Splat(float value) { return hn::Set(kF32, value); }
// One instruction.
HWY_INLINE F32x4 LoadSplat(const float* from) { return hn::Set(kF32, *from); }

// Stores the first `count` lanes, or all four if `count` is more.
HWY_INLINE void StoreFirst(F32x4 vector, float* to, size_t count) {
  if (count >= kLanes) return Store4(vector, to);
  if ((count & 2) != 0) {
    const hn::Full64<float> half;
    hn::StoreU(hn::LowerHalf(half, vector), half, to);
    vector = hn::ConcatUpperUpper(kF32, vector, vector);
    to += 2;
  }
  if ((count & 1) != 0) *to = hn::GetLane(vector);
}

// `a * b + c`. With relaxed SIMD it rounds once where the processor can.
HWY_INLINE F32x4 MultiplyAdd(F32x4 a, F32x4 b, F32x4 c) {
#ifdef __wasm_relaxed_simd__
  return F32x4{wasm_f32x4_relaxed_madd(a.raw, b.raw, c.raw)};
#else
  return hn::Add(hn::Mul(a, b), c);
#endif
}

// `c - a * b`, likewise.
HWY_INLINE F32x4 MultiplySubtract(F32x4 a, F32x4 b, F32x4 c) {
#ifdef __wasm_relaxed_simd__
  return F32x4{wasm_f32x4_relaxed_nmadd(a.raw, b.raw, c.raw)};
#else
  return hn::Sub(c, hn::Mul(a, b));
#endif
}

// `bound < x ? bound : x`, so `x` if either is NaN. On x86 it is one instruction, where the IEEE
// minimum is eight.
HWY_INLINE F32x4 PseudoMin(F32x4 x, F32x4 bound) {
#ifdef __wasm__
  return F32x4{wasm_f32x4_pmin(x.raw, bound.raw)};
#else
  return hn::IfThenElse(hn::Lt(bound, x), bound, x);
#endif
}

// `x < bound ? bound : x`, likewise.
HWY_INLINE F32x4 PseudoMax(F32x4 x, F32x4 bound) {
#ifdef __wasm__
  return F32x4{wasm_f32x4_pmax(x.raw, bound.raw)};
#else
  return hn::IfThenElse(hn::Lt(x, bound), bound, x);
#endif
}

// Passes a NaN in `x` on. If `min > max` the result is `max`, as in ONNX's Clip.
HWY_INLINE F32x4 ClampKeepingNan(F32x4 x, F32x4 min, F32x4 max) {
  return PseudoMin(PseudoMax(x, min), max);
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_SIMD_H_
