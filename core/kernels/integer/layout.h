// The memory layout of packed 8-bit weights. product.h defines the terms.
#ifndef SANDERLING_KERNELS_INTEGER_LAYOUT_H_
#define SANDERLING_KERNELS_INTEGER_LAYOUT_H_

#include <cstddef>
#include <cstdint>

#include "kernels/integer/product.h"
#include "kernels/products/gemm.h"

namespace sanderling {

// pmaddubsw adds two products of a uint8 and an int8 weight in saturating int16. As 255 * 128 fits,
// it is exact for any inputs if |w0 + w1| is at most this.
inline constexpr int kMaxSumOfTwo = 128;
inline constexpr int kMaxNarrowWeight = kMaxSumOfTwo / 2;

// How many inputs one lane of the dot instruction consumes.
constexpr size_t WordValues(DotForm form) { return form == DotForm::kPairs ? 2 : 4; }

// Weights are stored as int8, panel after panel. A panel is a sequence of steps, and a step holds
// WordValues weights for each of the panel's output channels.
//
// In a GEMM the weights of a step are consecutive along the depth, in which the input channel
// varies fastest and the tap slowest. A depthwise convolution has no channels to sum over, so there
// they are vertically adjacent taps of one filter.
//
// kGuardedQuads avoids int16 saturation step by step. If two adjacent weights (w0, w1) of any
// channel could saturate, the step is rewritten in one of two ways:
//   1. Mirrored: since w1 x = -w1 (255 - x) + 255 w1, the step stores (w0, -w1) and reads a copy of
//      the window whose odd bytes are 255 - x. The constant 255 w1 joins the bias.
//   2. Split, if that could saturate too: it becomes two steps, (w0, 0) and (0, w1).
// Steps then no longer read the window in order, so each panel ends in a table of uint32: its count
// of steps, and the byte offset in the window that each step reads.
struct IntegerLayout {
  // Depthwise weights are packed with their zero point subtracted, which leaves [-255, 255]. Such a
  // value is stored as a sum of up to three int8, each in a full set of steps: a layer. Symmetric
  // weights need only one layer.
  static constexpr size_t kMaxLayers = 3;

  explicit IntegerLayout(const IntegerShape& shape);

  // After the panels come three arrays with an int32 for each padded column. The first is the sum
  // of the column's weights, which corrects for the input's zero point.
  size_t sums_offset() const { return padded_columns / kPanelColumns * panel_bytes; }
  // The weights' zero points.
  size_t zeros_offset() const { return sums_offset() + padded_columns * sizeof(int32_t); }
  // The total of 255 w1 over the mirrored steps of kGuardedQuads.
  size_t losses_offset() const { return zeros_offset() + padded_columns * sizeof(int32_t); }
  // One last int32. For a depthwise convolution it is the number of layers in use. Otherwise it is
  // 1 if any weight's zero point is not 0, so that the windows' sums are needed.
  size_t summary_offset() const { return losses_offset() + padded_columns * sizeof(int32_t); }

  bool is_depthwise;
  size_t groups;          // Each starts a new panel. A depthwise convolution counts as one.
  size_t columns;         // The output channels of one group.
  size_t padded_columns;  // Over all groups, each rounded up to whole panels.
  size_t depth;
  size_t steps;  // In one layer of a panel, including the room for split steps.
  size_t step_bytes;
  size_t panel_bytes;
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_LAYOUT_H_
