// TensorFlow's crop_and_resize.
#ifndef SANDERLING_KERNELS_VISION_CROPS_H_
#define SANDERLING_KERNELS_VISION_CROPS_H_

#include <cstddef>
#include <cstdint>

namespace sanderling {

struct CropOptions {
  bool is_nearest;  // Otherwise bilinear.
  float outside;    // The value of a sample that lies beyond the image.
};

// From channels-first images to [boxes, channels, rows, columns].
struct CropJob {
  CropOptions options;
  size_t channels, height, width;
  size_t boxes, rows, columns;
};

// A box is y1, x1, y2, x2, where 0 and 1 are the first and the last pixel, and its corners are
// samples. `images` has the image of each, which must be there.
void SampleCrops(const CropJob& job, const float* x, const float* boxes, const int32_t* images,
                 float* y);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_VISION_CROPS_H_
