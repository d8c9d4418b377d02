// Arranges the bytes of an input as the words that the tiles multiply.
#ifndef SANDERLING_KERNELS_INTEGER_WORDS_H_
#define SANDERLING_KERNELS_INTEGER_WORDS_H_

#include <cstddef>
#include <cstdint>

#include "kernels/integer/product.h"

namespace sanderling {

struct ByteImage {
  const uint8_t* data;
  uint8_t zero;  // What the padding holds.
  uint8_t flip;  // Gives a byte the signedness that the form reads.
};

// The room for one window, with that for a vector which overhangs it.
size_t WindowBytes(const IntegerShape& shape);

// Most windows are put this far apart, so that one pointer serves all the rows of a tile. The line
// past a power of two keeps them in different sets of the cache.
inline constexpr size_t kUsualPitch = 4096 + 64;

// The distance from one window to the next.
size_t WindowPitch(const IntegerShape& shape);

// With kGuardedQuads, a window is followed at this distance by its mirrored words.
size_t MirrorOffset(const IntegerShape& shape);

// Copies the windows of `count` output pixels, from `first` on and across the batch, WindowPitch
// apart. `image` starts at the first channel of a group.
void GatherWindows(const IntegerShape& shape, const ByteImage& image, size_t first, size_t count,
                   uint8_t* words);

// The sum of the `depth` values of a gathered window, as unsigned bytes.
uint32_t SumWindow(DotForm form, const uint8_t* words, size_t depth);

// Makes `count` words, each with one byte of each of the WordValues `lines`. It may write a
// vector's worth of words more.
void StackLines(DotForm form, const uint8_t* const* lines, uint8_t flip, size_t count,
                uint8_t* words);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_WORDS_H_
