// From the bytes of a picture to a model's input: resizing, colour and normalisation in one pass.
#ifndef SANDERLING_KERNELS_VISION_PICTURE_H_
#define SANDERLING_KERNELS_VISION_PICTURE_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace sanderling {

// A pixel has up to three components, such as R, G and B or Y, U and V. They are the first bytes of
// its samples, plane after plane.
inline constexpr size_t kMaxComponents = 3;

// How a plane's columns or rows are shown.
struct PlaneAxis {
  size_t size;
  // The stretch that fills the box, where sample `i` reaches from `i` to `i + 1`.
  double start, length;
};

struct PicturePlane {
  size_t offset, stride;  // Of its first row, and between rows, in bytes.
  size_t depth;           // Bytes in a sample.
  PlaneAxis columns, rows;
};

// An element is `clamp(mix . components + level, 0, 255) * gain + bias`.
struct PictureChannel {
  std::array<float, kMaxComponents> mix;
  float level, gain, bias;
  float padding;  // The elements outside the box.
};

struct PictureJob {
  std::array<PicturePlane, kMaxComponents> planes;
  size_t plane_count;
  std::array<PictureChannel, kMaxComponents> channels;
  size_t channel_count;
  bool is_channels_last;
  size_t width, height;
  // The part of the tensor that shows the picture. It is not empty.
  struct {
    size_t left, top, width, height;
  } box;
};

size_t PictureScratchBytes(const PictureJob& job);

// The filter is a triangle, widened when it shrinks so that every pixel counts. That is "bilinear"
// in Pillow, with which most models were trained.
void ResamplePicture(const PictureJob& job, const uint8_t* bytes, float* out, std::byte* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_VISION_PICTURE_H_
