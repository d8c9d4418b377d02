// Filters that work along one axis after another, as pooling and resizing do.
#ifndef SANDERLING_KERNELS_VISION_SEPARABLE_FILTER_H_
#define SANDERLING_KERNELS_VISION_SEPARABLE_FILTER_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/limits.h"
#include "tensor/element_type.h"

namespace sanderling {

// How the taps of an output combine.
enum class FilterKind : uint8_t {
  kCopy,         // There is one. Any type.
  kMax,          // float32, float64, int8 or uint8. It passes NaN on.
  kScaledSum,    // Their sum times the output's one weight. float32 or float64.
  kWeightedSum,  // With a weight for each, which add up to 1. float32 or float64.
};

// The input positions of one output position.
struct Taps {
  uint32_t first;
  uint32_t count;
};

struct FilterAxis {
  size_t outputs = 0;
  size_t dilation = 1;
  const Taps* taps = nullptr;  // For each output.
  // Of the tensor's type: `weights_per_output` for each output, the unused ones zero.
  const void* weights = nullptr;
  size_t weights_per_output = 0;
  bool has_gaps = false;  // Whether some output has no taps.
  // Between neighbours along this axis.
  size_t input_step_bytes = 0;
  size_t output_step_bytes = 0;
};

struct SeparableFilter {
  FilterKind kind;
  ElementType type;
  size_t width;  // Of an element, in bytes.
  // The element that an output without taps gets.
  std::array<std::byte, 8> fill{};
  // The input is `planes` blocks of `plane_bytes`, each filtered along `axes`, outermost first.
  size_t planes = 1;
  size_t plane_bytes = 0;
  std::array<FilterAxis, kMaxRank> axes{};
  size_t axis_count = 0;
  size_t scratch_bytes_per_thread = 0;  // At least the input steps of all axes but the last.
};

// On all threads. One output row at a time is taken through all axes, so it stays in the cache.
void ApplyFilter(const SeparableFilter& filter, const std::byte* in, std::byte* out,
                 std::byte* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_VISION_SEPARABLE_FILTER_H_
