// im2col for 8-bit inputs: copies them into the order and the width that the micro-kernels read.
// product.h defines the terms.
#ifndef SANDERLING_KERNELS_INTEGER_WORDS_H_
#define SANDERLING_KERNELS_INTEGER_WORDS_H_

#include <cstddef>
#include <cstdint>

#include "kernels/integer/product.h"

namespace sanderling {

struct ByteImage {
  const uint8_t* data;
  uint8_t zero;  // The zero point, with which padding is filled.
  uint8_t flip;  // XORed into each byte: 0x80 if the dot's signedness is not the input's.
};

// The bytes of one im2col row, including slack for a last vector store that runs past its end.
size_t WindowBytes(const IntegerShape& shape);

// The row stride for most sizes of window. As it is a constant, a micro-kernel addresses all its
// rows from one register. The extra cache line keeps the rows from mapping to the same cache set.
inline constexpr size_t kUsualPitch = 4096 + 64;

// The stride of the im2col rows, in bytes.
size_t WindowPitch(const IntegerShape& shape);

// With kGuardedQuads, the offset from a window to its copy in which odd bytes are 255 - x: see
// IntegerLayout.
size_t MirrorOffset(const IntegerShape& shape);

// Writes the im2col rows of output pixels [first, first + count), WindowPitch apart. Pixels are
// numbered across the batch. `image` points at the first channel of a group.
void GatherWindows(const IntegerShape& shape, const ByteImage& image, size_t first, size_t count,
                   uint8_t* words);

// The sum of the `depth` inputs of one im2col row, each taken as uint8.
uint32_t SumWindow(DotForm form, const uint8_t* words, size_t depth);

// Interleaves WordValues rows of an image for a depthwise convolution: word `i` gets byte `i` of
// each of `lines`. `count` is rounded up to a multiple of 16, so `words` needs that slack.
void StackLines(DotForm form, const uint8_t* const* lines, uint8_t flip, size_t count,
                uint8_t* words);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_WORDS_H_
