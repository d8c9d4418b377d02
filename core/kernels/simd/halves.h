// Widening floats of 16 bits, for which WebAssembly has no instruction.
#ifndef SANDERLING_KERNELS_SIMD_HALVES_H_
#define SANDERLING_KERNELS_SIMD_HALVES_H_

#include <cstddef>
#include <cstdint>

#include "kernels/simd/simd.h"

namespace sanderling {

inline constexpr size_t kHalfLanes = 2 * kLanes;

struct F32x8 {
  F32x4 low;
  F32x4 high;
};

// Each of these two is exact, and makes the upper and the lower 16 bits of eight floats at once.
class Bfloat16Reader {
 public:
  HWY_INLINE F32x8 operator()(const uint16_t* from) const {
    return Join(Load(from), hn::Zero(kHalves));
  }

 protected:
  static constexpr hn::Full128<int16_t> kHalves{};
  using Halves = hn::Vec128<int16_t>;

  static HWY_INLINE Halves Load(const uint16_t* from) {
    return hn::LoadU(kHalves, reinterpret_cast<const int16_t*>(from));
  }
  static HWY_INLINE F32x8 Join(Halves upper, Halves lower) {
    return {hn::BitCast(kF32, hn::InterleaveLower(kHalves, lower, upper)),
            hn::BitCast(kF32, hn::InterleaveUpper(kHalves, lower, upper))};
  }
};

class Float16Reader : Bfloat16Reader {
 public:
  HWY_INLINE F32x8 operator()(const uint16_t* from) const {
    const Halves codes = Load(from);
    const Halves lower = hn::ShiftLeft<13>(codes);
    Halves upper = (hn::ShiftRight<3>(codes) & sign_and_fields_) + rebias_;
    // Without the sign, and turned by one step, the exponents 31 and 0 are the two lowest.
    if (hn::AllFalse(kHalves, codes + codes + turn_ < limit_)) [[likely]] {
      return Join(upper, lower);
    }
    // A subnormal is read with an implicit one, which is then subtracted. No float32 on the way is
    // subnormal, which would be slow on Intel's processors.
    const Halves exponents = codes & hn::Set(kHalves, 0x7C00);
    const auto is_small = exponents == hn::Zero(kHalves);
    upper += hn::IfThenElseZero(is_small, hn::Set(kHalves, 0x80));
    upper += hn::IfThenElseZero(exponents == hn::Set(kHalves, 0x7C00), rebias_);
    const F32x8 raised = Join(upper, lower);
    const F32x8 ones =
        Join(hn::IfThenElseZero(is_small, upper & hn::Set(kHalves, ~0x7F)), hn::Zero(kHalves));
    return {hn::CopySign(raised.low - ones.low, raised.low),
            hn::CopySign(raised.high - ones.high, raised.high)};
  }

 private:
  // V8 would make a constant anew for each use.
  static HWY_INLINE Halves Hidden(uint16_t bits) {
    const volatile auto hidden = static_cast<int16_t>(bits);
    return hn::Set(kHalves, hidden);
  }

  Halves sign_and_fields_ = Hidden(0x8FFF);
  Halves rebias_ = Hidden((127 - 15) << 7);
  Halves turn_ = Hidden(0x8800);
  Halves limit_ = Hidden(0x9000);
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_HALVES_H_
