// Where packed 8-bit weights lie.
#ifndef SANDERLING_KERNELS_INTEGER_LAYOUT_H_
#define SANDERLING_KERNELS_INTEGER_LAYOUT_H_

#include <cstddef>
#include <cstdint>

#include "kernels/integer/product.h"
#include "kernels/products/gemm.h"

namespace sanderling {

// This times 255 fits 16 bits.
inline constexpr int kMaxSumOfTwo = 128;
inline constexpr int kMaxNarrowWeight = kMaxSumOfTwo / 2;

// The input values in one 32-bit word.
constexpr size_t WordValues(DotForm form) { return form == DotForm::kPairs ? 2 : 4; }

// The weights are signed bytes, in panels of kPanelColumns output channels. A panel is a list of
// steps, and a step has for each channel the weights of one word of the input.
//
// In a product, a word has neighbouring values along the depth, which runs over taps and then over
// channels. In a depthwise convolution it has one channel of pixels that lie above each other.
//
// With kGuardedQuads, a step whose weights could overflow a sum of two reads a mirrored word, whose
// odd bytes are `255 - x`, with those weights negated. If that could overflow too, it becomes two
// steps, for the even and the odd bytes. After the room for its steps, a panel then has their count
// and the byte of the window at which each one's word lies, as uint32.
struct IntegerLayout {
  // A depthwise weight less its zero point is in [-255, 255]. It is split into a sum of up to three
  // bytes, each in a layer of steps of its own. Symmetric weights need only the first.
  static constexpr size_t kMaxLayers = 3;

  explicit IntegerLayout(const IntegerShape& shape);

  // An int32 for each column, and then one more.
  size_t sums_offset() const { return padded_columns / kPanelColumns * panel_bytes; }
  size_t zeros_offset() const { return sums_offset() + padded_columns * sizeof(int32_t); }
  // What mirroring takes from the sums.
  size_t losses_offset() const { return zeros_offset() + padded_columns * sizeof(int32_t); }
  // For a depthwise convolution the layers in use, else whether any zero point is not 0.
  size_t summary_offset() const { return losses_offset() + padded_columns * sizeof(int32_t); }

  bool is_depthwise;
  size_t groups;          // Each has panels of its own; 1 if depthwise.
  size_t columns;         // Of one group.
  size_t padded_columns;  // Of all groups.
  size_t depth;
  size_t steps;  // Of one layer, with the spare ones.
  size_t step_bytes;
  size_t panel_bytes;
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_LAYOUT_H_
