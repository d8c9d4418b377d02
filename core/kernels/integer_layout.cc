#include "kernels/integer_layout.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/checked.h"

namespace sanderling {
namespace {

// Unsigned weights and their zero points are both lowered by the middle of the weights' range.
int AsSigned(DotForm form, const IntegerWeights& weights, uint8_t byte) {
  if (weights.is_signed) return static_cast<int8_t>(byte);
  return byte - (form == DotForm::kNarrowQuads ? kMaxNarrowWeight : 128);
}

struct Column {
  const uint8_t* weights;
  int zero;
  int8_t* packed;  // Its place in the first step.
};

// Gives the sum of the weights.
uint32_t PackColumn(const IntegerShape& shape, const IntegerLayout& layout,
                    const IntegerWeights& weights, const Column& column) {
  const size_t taps = shape.taps();
  const size_t inputs = shape.group_inputs;
  const size_t input_step = shape.window.rank == 0 ? layout.columns : taps;
  const size_t word = WordValues(shape.form);
  const size_t to_next_word = layout.step_bytes - word + 1;
  int8_t* to = column.packed;
  uint32_t sum = 0;
  for (size_t tap = 0, k = 0; tap < taps; ++tap) {
#pragma clang loop unroll(disable)
    for (size_t input = 0; input < inputs; ++input) {
      const int weight = AsSigned(shape.form, weights, column.weights[input * input_step + tap]);
      sum += weight;
      *to = static_cast<int8_t>(weight);
      to += (++k & (word - 1)) == 0 ? to_next_word : 1;
    }
  }
  return sum;
}

// Gives the sum of the weights less their zero point, and raises `layers` to those that they take.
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
  steps = CeilDivide(depth / width, WordValues(shape.form)) * width;
  panel_bytes = CheckedBytes({is_depthwise ? kMaxLayers : 1, steps, step_bytes});
}

bool AreNarrow(const IntegerShape& shape, const IntegerWeights& weights) {
  const IntegerLayout layout(shape);
  const auto value = [&](uint8_t byte) { return AsSigned(DotForm::kNarrowQuads, weights, byte); };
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

size_t PackedIntegerBytes(const IntegerShape& shape) {
  const IntegerLayout layout(shape);
  const uint64_t per_column = layout.panel_bytes / kPanelColumns + 2 * sizeof(int32_t);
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
    const Column column{weights.data + channel * (shape.window.rank == 0 ? 1 : layout.depth),
                        AsSigned(shape.form, weights, weights.zeros.At(channel)),
                        reinterpret_cast<int8_t*>(packed) +
                            index / kPanelColumns * layout.panel_bytes +
                            index % kPanelColumns * WordValues(shape.form)};
    if (layout.is_depthwise) {
      sums[index] = PackFilter(shape, layout, weights, column, summary);
    } else {
      sums[index] = PackColumn(shape, layout, weights, column);
      zeros[index] = column.zero;
      summary |= column.zero != 0 ? 1 : 0;
    }
  }
  *reinterpret_cast<int32_t*>(packed + layout.summary_offset()) = summary;
}

}  // namespace sanderling
