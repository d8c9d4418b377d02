// Reading channels-first images between their pixels. `T` is float or double.
#ifndef SANDERLING_KERNELS_VISION_SAMPLING_H_
#define SANDERLING_KERNELS_VISION_SAMPLING_H_

#include <cstddef>
#include <cstdint>

#include "kernels/convolution/window_geometry.h"

namespace sanderling {

enum class SampleFilter : uint8_t { kLinear, kNearest, kCubic };
enum class SampleEdge : uint8_t { kZeros, kBorder, kReflection };

// Spatial axes. A cubic sample of so many reads 4,096 pixels.
inline constexpr size_t kMaxSampledAxes = 6;

struct Sampler {
  SampleFilter filter = SampleFilter::kLinear;
  SampleEdge edge = SampleEdge::kZeros;
  bool align_corners = false;
  size_t images = 0;
  size_t channels = 0;
  size_t rank = 0;
  int32_t sizes[kMaxSampledAxes] = {};  // None is 0.
};

// For all threads.
size_t SamplerScratchBytes(const Sampler& sampler);

// `grid` is [images, points, rank], from -1 to 1 and with the last axis first. `y` is
// [images, channels, points].
template <class T>
void SampleGrid(const Sampler& sampler, const T* x, const T* grid, size_t points, T* y,
                std::byte* scratch);

// The windows of a convolution with each tap moved. `offsets` is [images, taps, rank, positions],
// `mask` is [images, taps, positions] or null, and `y` is [images, channels, taps, positions].
template <class T>
void SampleWindows(const Sampler& sampler, const WindowGeometry& window, const T* x,
                   const T* offsets, const T* mask, T* y, std::byte* scratch);

// The grid that `theta` [images, rank, rank + 1] makes of the pixels of `sampler`.
template <class T>
void FillAffineGrid(const Sampler& sampler, const T* theta, T* grid);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_VISION_SAMPLING_H_
