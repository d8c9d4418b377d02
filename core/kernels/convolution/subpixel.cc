// A transposed convolution as an ordinary one. That has a channel for each output channel and each
// phase of the strides, and a kernel as many times shorter. Its phases are then interleaved.
#include <algorithm>
#include <cstring>

#include "kernels/convolution/conv.h"
#include "kernels/movement/byte_runs.h"
#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"

namespace sanderling {
namespace {

// The first stretch of one stride that is computed. The padding crops those before it.
int FirstStretch(const WindowAxis& axis) {
  return std::min(axis.pad_begin / axis.stride, (axis.kernel - 1) / axis.stride);
}

ConvShape Ordinary(ConvShape shape) {
  for (size_t i = 0; i < shape.window.rank; ++i) {
    WindowAxis& axis = shape.window.axes[i];
    const int taps = (axis.kernel - 1) / axis.stride + 1;
    const int first = FirstStretch(axis);
    shape.group_outputs = CheckedBytes({shape.group_outputs, static_cast<size_t>(axis.stride)});
    axis = {.input = axis.input,
            .output = (axis.pad_begin + axis.output - 1) / axis.stride + 1 - first,
            .kernel = taps,
            .pad_begin = taps - 1 - first};
  }
  return shape;
}

size_t PackedBytes(const ConvShape& shape) { return kPanelFilters.bytes(Ordinary(shape)); }

void Pack(const ConvShape& shape, const float* weights, float* packed) {
  const ConvShape ordinary = Ordinary(shape);
  std::memset(packed, 0, PackedBytes(shape));
  const size_t inputs = shape.group_inputs;
  const size_t outputs = shape.group_outputs;
  const size_t taps = shape.taps();
  const size_t depth = ordinary.taps() * inputs;
  for (size_t tap = 0; tap < taps; ++tap) {
    size_t column = 0;
    size_t row = 0;
    for (size_t i = shape.window.rank, rest = tap, columns = outputs, rows = inputs; i-- > 0;) {
      const WindowAxis& axis = shape.window.axes[i];
      const size_t kernel = ordinary.window.axes[i].kernel;
      column += rest % axis.kernel % axis.stride * columns;
      row += (kernel - 1 - rest % axis.kernel / axis.stride) * rows;
      columns *= axis.stride;
      rows *= kernel;
      rest /= axis.kernel;
    }
    for (size_t input = 0; input < inputs; ++input) {
      for (size_t output = 0; output < outputs; ++output) {
        const size_t n = column + output;
        packed[(n / kPanelColumns * depth + row + input) * kPanelColumns + n % kPanelColumns] =
            weights[(input * outputs + output) * taps + tap];
      }
    }
  }
}

// Scratch memory holds the bias of each phase, the phases, and what their convolution needs.
struct Layout {
  explicit Layout(const ConvShape& shape)
      : ordinary(Ordinary(shape)),
        algorithm(FastestOnPanels(ordinary)),
        phases(WholeLines(ordinary.group_outputs * sizeof(float))),
        rest(phases + WholeLines(CheckedBytes({shape.batch, ordinary.output_pixels(),
                                               ordinary.group_outputs, sizeof(float)}))) {}

  ConvShape ordinary;
  const ConvAlgorithm& algorithm;
  size_t phases;
  size_t rest;
};

size_t ScratchBytes(const ConvShape& shape) {
  const Layout layout(shape);
  return CheckedBytes(
      {uint64_t{layout.rest} * sizeof(float) + layout.algorithm.scratch_bytes(layout.ordinary)});
}

void InterleaveLine(const ConvShape& shape, const ConvShape& ordinary, size_t line,
                    const float* phases, float* to) {
  const auto uncropped = [](const WindowAxis& axis, size_t position) {
    return position + axis.pad_begin - FirstStretch(axis) * axis.stride;
  };
  const WindowAxis& last = shape.window.last();
  const size_t run = last.stride * shape.group_outputs;
  size_t stretch_step = ordinary.window.last().output * ordinary.group_outputs;
  size_t phase_step = run;
  for (size_t i = shape.window.rank - 1; i-- > 0;) {
    const WindowAxis& axis = shape.window.axes[i];
    const size_t position = uncropped(axis, line % axis.output);
    phases += position / axis.stride * stretch_step + position % axis.stride * phase_step;
    stretch_step *= ordinary.window.axes[i].output;
    phase_step *= axis.stride;
    line /= axis.output;
  }
  size_t skipped = uncropped(last, 0) * shape.group_outputs;
  phases += line * stretch_step + skipped / run * ordinary.group_outputs;
  skipped %= run;
  for (size_t left = last.output * shape.group_outputs; left > 0; skipped = 0) {
    const size_t count = run == ordinary.group_outputs ? left : std::min(run - skipped, left);
    CopyRun(reinterpret_cast<const std::byte*>(phases + skipped), reinterpret_cast<std::byte*>(to),
            count * sizeof(float));
    phases += ordinary.group_outputs;
    to += count;
    left -= count;
  }
}

void Run(const ConvShape& shape, const ConvOperands& operands) {
  const Layout layout(shape);
  const size_t channels = shape.group_outputs;
  float* bias = operands.bias != nullptr ? operands.scratch : nullptr;
  for (size_t n = 0; bias != nullptr && n < layout.ordinary.group_outputs; n += channels) {
    std::copy_n(operands.bias, channels, bias + n);
  }
  float* phases = operands.scratch + layout.phases;
  layout.algorithm.run(layout.ordinary, {operands.input, operands.weights, bias, phases,
                                         operands.scratch + layout.rest, Epilogue()});
  const size_t pixels = shape.window.last().output;
  ParallelFor(shape.batch * shape.output_pixels() / pixels,
              ItemCost({pixels, channels, sizeof(float), kCostPerByte}),
              [&](size_t begin, size_t end, size_t) {
                for (size_t line = begin; line < end; ++line) {
                  float* to = operands.output + line * pixels * channels;
                  InterleaveLine(shape, layout.ordinary, line, phases, to);
                  ApplyEpilogue(operands.epilogue,
                                {to, channels, line * pixels, 0, pixels, channels});
                }
              });
}

constexpr ConvAlgorithm kSubpixelConv{ScratchBytes, Run};

}  // namespace

constinit const FilterLayout kSubpixelFilters{"subpixel", PackedBytes, Pack, &kSubpixelConv};

}  // namespace sanderling
