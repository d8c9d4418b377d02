// Turns elements into unsigned keys of which the better is the larger, so that one search serves
// every type and both directions. Private to this folder.
#ifndef SANDERLING_KERNELS_REDUCTION_RANKING_H_
#define SANDERLING_KERNELS_REDUCTION_RANKING_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/reduction/axis_view.h"
#include "kernels/reduction/reduce.h"
#include "kernels/simd/typed_vectors.h"

namespace sanderling {

struct Candidate {
  uint64_t key;
  uint32_t position;
};

struct Ranking {
  ElementType type;
  bool largest;
  bool nan_wins;

  // For float32, with the top bit flipped so that they compare as signed. None is the least int32.
  HWY_INLINE I32x4 SignedKeys(F32x4 x) const {
    // Adding zero makes the two zeros one.
    const I32x4 bits = hn::BitCast(kI32, x + Splat(0));
    const I32x4 ordered = bits ^ (hn::ShiftRight<31>(bits) & Spread(INT32_MAX));
    return hn::IfThenElse(hn::RebindMask(kI32, hn::IsNaN(x)),
                          Spread(nan_wins ? INT32_MAX : -INT32_MAX),
                          ordered ^ Spread(largest ? 0 : -1));
  }

  // The keys of `count` elements from index `at` on. It may write up to three more.
  void Load(const void* in, size_t at, size_t stride, size_t count, uint64_t* keys) const;

  // Calls `visit(candidate)` for the elements of a line whose keys reach `bar`, in order. `visit`
  // can raise it.
  template <class Visit>
  void Scan(const AxisView& view, const void* in, size_t line, const uint64_t& bar,
            Visit visit) const {
    constexpr size_t kBlock = 128;
    uint64_t keys[kBlock];
    const size_t start = view.Start(line);
    for (size_t first = 0; first < view.extent; first += kBlock) {
      const size_t count = std::min(kBlock, view.extent - first);
      if (view.inner == 1 && bar > 0 && !MayReach(in, start + first, count, bar)) continue;
      Load(in, start + first * view.inner, view.inner, count, keys);
      SANDERLING_ROLLED
      for (size_t i = 0; i < count; ++i) {
        if (keys[i] >= bar) visit(Candidate{keys[i], static_cast<uint32_t>(first + i)});
      }
    }
  }

 private:
  // False if no key of `count` adjacent elements reaches `bar`.
  bool MayReach(const void* in, size_t at, size_t count, uint64_t bar) const;
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_RANKING_H_
