// On the bits, since arithmetic on these numbers is the very thing that is slow.
#include "kernels/convolution/vanishing.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sanderling {
namespace {

constexpr uint32_t Magnitude(float value) { return std::bit_cast<uint32_t>(value) & INT32_MAX; }

constexpr uint32_t kVanishing = Magnitude(0x1p-100F);
constexpr uint32_t kOrdinary = Magnitude(0x1p-40F);

}  // namespace

bool SomeVanish(std::span<const float> values) {
  uint32_t largest = 0;
  uint32_t below_smallest = UINT32_MAX;  // Zeros wrap around, and so do not count.
  for (const float value : values) {
    largest = std::max(largest, Magnitude(value));
    below_smallest = std::min(below_smallest, Magnitude(value) - 1);
  }
  return below_smallest < kVanishing - 1 && largest >= kOrdinary;
}

void ZeroVanishing(std::span<float> values) {
  for (float& value : values) value = Magnitude(value) < kVanishing ? 0 : value;
}

}  // namespace sanderling
