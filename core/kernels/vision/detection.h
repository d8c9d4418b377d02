// The kernels of object detectors: pooling over regions, and choosing among boxes.
#ifndef SANDERLING_KERNELS_VISION_DETECTION_H_
#define SANDERLING_KERNELS_VISION_DETECTION_H_

#include <cstddef>
#include <cstdint>

namespace sanderling {

enum class RegionPooling : uint8_t {
  kAlignedMean,
  kAlignedMax,  // Of the weighted corners of each sample, as ONNX has it.
  kWholePixelMax,
};

struct RegionOptions {
  RegionPooling pooling;
  float scale;
  bool half_pixel = false;
  int64_t sampling_ratio = 0;  // Samples along each axis of a bin, or 0 for one a pixel.
};

// From channels-first images to [regions, channels, rows, columns].
struct RegionJob {
  RegionOptions options;
  size_t images, channels, height, width;
  size_t regions, rows, columns;
};

// For all threads.
size_t RegionScratchBytes(const RegionJob& job);

// A region is x1, y1, x2, y2. Without `images`, its image comes first as a fifth number. Fails on
// an image that is not there, and on a region that is not finite or is absurdly large.
template <class T>
void PoolRegions(const RegionJob& job, const T* x, const T* regions, const int64_t* images, T* y,
                 std::byte* scratch);

struct Suppression {
  bool centered;  // Boxes are x, y, width, height, rather than opposite corners.
  size_t most;
  float overlap_limit;
  const float* score_floor;  // May be null.
};

// Picks boxes by falling score, but none that overlaps an earlier pick by more than the limit.
// `order` has `count` entries, and takes the picks. Gives their number.
size_t PickBoxes(const Suppression& rule, const float* boxes, const float* scores, size_t count,
                 uint32_t* order);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_VISION_DETECTION_H_
