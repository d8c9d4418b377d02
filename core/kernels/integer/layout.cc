#include "kernels/integer/layout.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "base/checked.h"
#include "base/function_ref.h"
#include "kernels/integer/winograd.h"
#include "kernels/integer/words.h"

namespace sanderling {
namespace {

using enum DotForm;

// What is subtracted from uint8 weights to make them int8: the middle of their range. Their zero
// points are lowered alike, so the differences stay the same.
int Origin(DotForm form, const IntegerWeights& weights) {
  return weights.is_signed ? 0 : form == kNarrowQuads ? kMaxNarrowWeight : 128;
}

int AsSigned(DotForm form, const IntegerWeights& weights, uint8_t byte) {
  return weights.is_signed ? static_cast<int8_t>(byte) : byte - Origin(form, weights);
}

// One step of a panel, as [column, WordValues]. kPairs fills only the first half.
struct Step {
  int8_t weights[kPanelColumns * sizeof(uint32_t)];

  // Whether no pair (w0, sign * w1) can saturate int16, and `sign * w1` is still an int8.
  bool Fits(int sign) const {
    int worst = 0;
    for (size_t i = 0; i < std::size(weights); i += 2) {
      const int odd = sign * weights[i + 1];
      worst = std::max(worst, odd > INT8_MAX ? INT_MAX : std::abs(weights[i] + odd));
    }
    return worst <= kMaxSumOfTwo;
  }

  // A copy with each pair (w0, w1) replaced by (even * w0, odd * w1).
  Step Scaled(int even, int odd) const {
    Step scaled;
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < std::size(weights); ++i) {
      scaled.weights[i] = static_cast<int8_t>(weights[i] * (i % 2 == 0 ? even : odd));
    }
    return scaled;
  }
};

// Reads one panel from weights in ONNX's layout, and calls `visit` with each of its steps in order.
// Not for depthwise convolutions.
void ReadPanel(const IntegerShape& shape, const IntegerLayout& layout,
               const IntegerWeights& weights, size_t panel, FunctionRef<void(const Step&)> visit) {
  const size_t panels = CeilDivide(layout.columns, kPanelColumns);
  const size_t first = panel % panels * kPanelColumns;
  const size_t columns = std::min(kPanelColumns, layout.columns - first);
  const size_t taps = shape.taps();
  const size_t column_step = shape.window.rank == 0 ? 1 : layout.depth;
  const size_t input_step = shape.window.rank == 0 ? layout.columns : taps;
  const uint8_t* data = weights.data + (panel / panels * layout.columns + first) * column_step;
  const size_t word = WordValues(shape.form);
  const int origin = Origin(shape.form, weights);
  Step step{};
  size_t place = 0;
  for (size_t tap = 0; tap < taps; ++tap) {
    for (size_t input = 0; input < shape.group_inputs; ++input) {
      const uint8_t* from = data + input * input_step + tap;
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t i = 0; i < columns; ++i) {
        step.weights[i * word + place] = static_cast<int8_t>(from[i * column_step] - origin);
      }
      if (++place < word) continue;
      visit(step);
      step = {};
      place = 0;
    }
  }
  if (place > 0) visit(step);
}

void PackPanel(const IntegerShape& shape, const IntegerLayout& layout,
               const IntegerWeights& weights, size_t panel, uint8_t* packed) {
  uint8_t* const steps = packed + panel * layout.panel_bytes;
  auto* const list = reinterpret_cast<uint32_t*>(steps + layout.steps * layout.step_bytes);
  auto* const sums = reinterpret_cast<uint32_t*>(packed + layout.sums_offset());
  auto* const losses = reinterpret_cast<uint32_t*>(packed + layout.losses_offset());
  const size_t word = WordValues(shape.form);
  const size_t mirror = MirrorOffset(shape);
  uint32_t count = 0;
  uint32_t offset = 0;
  const auto append = [&](const Step& step, uint32_t from) {
    std::memcpy(steps + count++ * layout.step_bytes, step.weights, layout.step_bytes);
    if (shape.form != kGuardedQuads) return;
    list[0] = count;
    list[count] = from;
  };
  ReadPanel(shape, layout, weights, panel, [&](const Step& step) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < kPanelColumns; ++i) {
      const int8_t* own = step.weights + i * word;
      sums[panel * kPanelColumns + i] += own[0] + own[1] + (word > 2 ? own[2] + own[3] : 0);
    }
    if (shape.form != kGuardedQuads || step.Fits(1)) {
      append(step, offset);
    } else if (step.Fits(-1)) {
      append(step.Scaled(1, -1), mirror + offset);
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t i = 1; i < std::size(step.weights); i += 2) {
        losses[panel * kPanelColumns + i / sizeof(uint32_t)] += UINT8_MAX * step.weights[i];
      }
    } else {
      append(step.Scaled(1, 0), offset);
      append(step.Scaled(0, 1), offset);
    }
    offset += sizeof(uint32_t);
  });
}

// The filter of one channel of a depthwise convolution.
struct Column {
  const uint8_t* weights;
  int zero;
  int8_t* packed;  // This channel's bytes in the first step of its panel.
};

// Packs a depthwise filter with its zero point subtracted, and returns the sum of what it stored.
// Raises `layers` to the number that the filter needs.
uint32_t PackFilter(const IntegerShape& shape, const IntegerLayout& layout,
                    const IntegerWeights& weights, const Column& column, int32_t& layers) {
  const size_t word = WordValues(shape.form);
  const size_t width = shape.window.last().kernel;
  uint32_t sum = 0;
  for (size_t tap = 0; tap < layout.depth; ++tap) {
    const size_t row = tap / width;
    int rest = AsSigned(shape.form, weights, column.weights[tap]) - column.zero;
    sum += rest;
    for (int32_t layer = 0; rest != 0; ++layer) {
      const size_t step = layer * layout.steps + row / word * width + tap % width;
      const int part = std::clamp(rest, INT8_MIN, INT8_MAX);
      column.packed[step * layout.step_bytes + row % word] = static_cast<int8_t>(part);
      rest -= part;
      layers = std::max(layers, layer + 1);
    }
  }
  return sum;
}

}  // namespace

IntegerLayout::IntegerLayout(const IntegerShape& shape)
    : is_depthwise(shape.groups > 1 && shape.group_inputs == 1 && shape.group_outputs == 1 &&
                   shape.window.rank <= 2),
      groups(is_depthwise ? 1 : shape.groups),
      columns(shape.output_channels() / groups),
      padded_columns(CheckedBytes({groups, RoundUp(columns, kPanelColumns)})),
      depth(shape.taps() * shape.group_inputs),
      step_bytes(kPanelColumns * WordValues(shape.form)) {
  const size_t width = is_depthwise ? shape.window.last().kernel : 1;
  steps = CeilDivide(depth / width, WordValues(shape.form)) * width + shape.spare_steps;
  // The list fills whole steps, which keeps the next panel aligned.
  const size_t list = shape.form == kGuardedQuads ? CeilDivide(steps + 1, kPanelColumns) : 0;
  panel_bytes = CheckedBytes({is_depthwise ? kMaxLayers : 1, steps + list, step_bytes});
}

bool AreNarrow(const IntegerShape& shape, const IntegerWeights& weights) {
  const IntegerLayout layout(shape);
  const auto value = [&](uint8_t byte) { return AsSigned(kNarrowQuads, weights, byte); };
  const uint8_t* next = weights.data;
  for (size_t channel = 0; channel < shape.output_channels(); ++channel) {
    const int origin = layout.is_depthwise ? value(weights.zeros.At(channel)) : 0;
#pragma clang loop unroll(disable)
    for (const uint8_t* end = next + layout.depth; next != end; ++next) {
      if (std::abs(value(*next) - origin) > kMaxNarrowWeight) return false;
    }
  }
  return true;
}

size_t SpareSteps(const IntegerShape& shape, const IntegerWeights& weights) {
  const IntegerLayout layout(shape);
  size_t most = 0;
  for (size_t panel = 0; panel < layout.padded_columns / kPanelColumns; ++panel) {
    size_t count = 0;
    ReadPanel(shape, layout, weights, panel,
              [&](const Step& step) { count += step.Fits(1) || step.Fits(-1) ? 0 : 1; });
    most = std::max(most, count);
  }
  return most;
}

IntegerShape FitToWeights(IntegerShape shape, const IntegerWeights& weights) {
  shape.form = HostDotForm(true);
  // Winograd's algorithm, which runs on kPairs, is faster than the pmaddubsw sequence, though
  // slower than VNNI or SDOT.
  if (shape.form == kNarrowQuads && SuitsIntegerWinograd(shape)) shape.form = kPairs;
  if (shape.form != kNarrowQuads || AreNarrow(shape, weights)) return shape;
  shape.form = kGuardedQuads;
  const IntegerLayout layout(shape);
  if (!layout.is_depthwise) {
    // kPairs takes 1.5 times as long as kGuardedQuads for the same depth, so the latter wins while
    // at most half of its steps are split.
    const size_t spare = SpareSteps(shape, weights);
    if (2 * spare <= layout.steps) {
      shape.spare_steps = spare;
      return shape;
    }
  }
  shape.form = kPairs;
  return shape;
}

size_t PackedIntegerBytes(const IntegerShape& shape) {
  const IntegerLayout layout(shape);
  const uint64_t per_column = layout.panel_bytes / kPanelColumns + 3 * sizeof(int32_t);
  return CheckedBytes({layout.padded_columns * per_column + sizeof(int32_t)});
}

void PackIntegerWeights(const IntegerShape& shape, const IntegerWeights& weights, uint8_t* packed) {
  const IntegerLayout layout(shape);
  std::memset(packed, 0, layout.summary_offset());
  auto* sums = reinterpret_cast<uint32_t*>(packed + layout.sums_offset());
  auto* zeros = reinterpret_cast<int32_t*>(packed + layout.zeros_offset());
  int32_t summary = layout.is_depthwise ? 1 : 0;
  for (size_t channel = 0; channel < shape.output_channels(); ++channel) {
    const size_t index = channel / layout.columns * (layout.padded_columns / layout.groups) +
                         channel % layout.columns;
    const int zero = AsSigned(shape.form, weights, weights.zeros.At(channel));
    if (layout.is_depthwise) {
      const Column column{weights.data + channel * layout.depth, zero,
                          reinterpret_cast<int8_t*>(packed) +
                              index / kPanelColumns * layout.panel_bytes +
                              index % kPanelColumns * WordValues(shape.form)};
      sums[index] = PackFilter(shape, layout, weights, column, summary);
    } else {
      if (index % kPanelColumns == 0)
        PackPanel(shape, layout, weights, index / kPanelColumns, packed);
      zeros[index] = zero;
      summary |= zero != 0 ? 1 : 0;
    }
  }
  *reinterpret_cast<int32_t*>(packed + layout.summary_offset()) = summary;
}

}  // namespace sanderling
