// Small unsigned codes, packed into a stream of bits along one axis.
#ifndef SANDERLING_KERNELS_INTEGER_PACKED_CODES_H_
#define SANDERLING_KERNELS_INTEGER_PACKED_CODES_H_

#include <cstddef>
#include <cstdint>

#include "kernels/reduction/axis_view.h"

namespace sanderling {

// Each group of codes is one number of `bits` bits, whose digits they are. In both the group and
// the stream the least significant part comes first.
struct CodeFormat {
  int radix;
  int group_size;
  int bits;
};

// The lines of codes, and the words that each takes.
struct PackedLines {
  CodeFormat format;
  AxisView codes;
  size_t words;
  size_t word_bytes;
};

// `words` must be zero at first.
void PackCodes(const PackedLines& lines, const uint8_t* codes, uint8_t* words);
void UnpackCodes(const PackedLines& lines, const uint8_t* words, uint8_t* codes);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_PACKED_CODES_H_
