// Copies of runs of bytes that are too short to repay a call. Private to the kernels.
#ifndef SANDERLING_KERNELS_MOVEMENT_BYTE_RUNS_H_
#define SANDERLING_KERNELS_MOVEMENT_BYTE_RUNS_H_

#include <cstddef>
#include <cstring>

#include "kernels/simd/simd.h"

namespace sanderling {

inline constexpr size_t kVectorBytes = 16;

// From here on the browser's `memory.copy`, which leaves WebAssembly but has wider vectors, wins.
inline constexpr size_t kLongRunBytes = 512;

// In ParallelFor's unit, where moving a float counts as four.
inline constexpr size_t kCostPerByte = 1;

template <size_t Bytes>
HWY_INLINE void CopyFixed(const std::byte* from, std::byte* to) {
  if constexpr (Bytes == kVectorBytes) {
    const hn::Full128<uint8_t> d;
    hn::StoreU(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from)), d,
               reinterpret_cast<uint8_t*>(to));
  } else {
    std::memcpy(to, from, Bytes);
  }
}

// For `Bytes <= size <= 2 * Bytes`.
template <size_t Bytes>
HWY_INLINE void CopyBothEnds(const std::byte* from, std::byte* to, size_t size) {
  CopyFixed<Bytes>(from, to);
  CopyFixed<Bytes>(from + size - Bytes, to + size - Bytes);
}

HWY_INLINE void CopyRun(const std::byte* from, std::byte* to, size_t size) {
  constexpr size_t kPair = 2 * kVectorBytes;
  if (size >= kLongRunBytes) {
    std::memcpy(to, from, size);
  } else if (size > kPair) {
    // The barrier keeps the compiler from turning the loop back into `memory.copy`.
    for (size_t i = 0; i + kPair < size; i += kPair) {
      CopyBothEnds<kVectorBytes>(from + i, to + i, kPair);
      asm volatile("" : : : "memory");
    }
    CopyBothEnds<kVectorBytes>(from + size - kPair, to + size - kPair, kPair);
  } else if (size >= kVectorBytes) {
    CopyBothEnds<kVectorBytes>(from, to, size);
  } else if (size >= 8) {
    CopyBothEnds<8>(from, to, size);
  } else if (size >= 4) {
    CopyBothEnds<4>(from, to, size);
  } else if (size >= 2) {
    CopyBothEnds<2>(from, to, size);
  } else if (size == 1) {
    *to = *from;
  }
}

// Copies a run of `Bytes`, or of `size` if that is 0.
template <size_t Bytes>
HWY_INLINE void CopyItem(const std::byte* from, std::byte* to, size_t size) {
  if constexpr (Bytes == 0) {
    CopyRun(from, to, size);
  } else {
    CopyFixed<Bytes>(from, to);
  }
}

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_MOVEMENT_BYTE_RUNS_H_
