// Depthwise convolution. A strip of neighbouring outputs, four channels deep, stays in registers
// while the kernel's rows pass over it, so an input is loaded once for all the taps of a row.
#include <algorithm>
#include <array>

#include "kernels/convolution/conv.h"
#include "kernels/movement/strided_copy.h"
#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// Seven sums, the five weights of a row and an input leave two of V8's 15 registers. Seven also
// divides the widths of networks that start from 224 pixels.
constexpr int kStripWidth = 7;

// A kernel of any other width passes over the strip this many taps at a time.
constexpr int kPieceTaps = 4;

// As in a matrix product: a quarter of a first-level cache.
constexpr size_t kStepFloats = 2048;

constexpr std::array<float, kLanes> kZeros{};

// Up to kStripWidth outputs on one line, with all their channels.
struct Strip {
  const float* input;  // The line that the first row of the kernel inside the image falls on.
  int start;           // The column of the first tap; negative in the padding.
  int rows;            // Of the kernel, inside the image.
  size_t row_step;
  const WindowAxis* axis;
  int width;          // Of the line.
  size_t pixel_step;  // Between its columns, and between the outputs.
  size_t channels;
  const float* weights;  // From the first of those rows.
  size_t weights_step;   // For each vector of channels.
  const float* bias;
  size_t bias_step;  // For each channel.
  float* output;
  int outputs;
  float min;
  float max;
};

using Sums = F32x4[kStripWidth];

// Calls `add_row(sums, line, weights)` for each row of the kernel and each vector of channels.
template <bool kWhole, class AddRow>
HWY_INLINE void ConvolveStrip(const Strip& strip, size_t taps, const AddRow& add_row) {
  const size_t channels = strip.channels;
  const float* first_weights = strip.weights;
  for (size_t channel = 0; channel < channels; channel += kLanes) {
    Sums sums;
    const F32x4 bias = Load4(strip.bias + channel * strip.bias_step);
    Unroll<kStripWidth>([&](auto i) { sums[i] = bias; });
    const float* line = strip.input + channel;
    const float* weights = first_weights;
#pragma clang loop unroll(disable)
    for (int row = strip.rows; row > 0; --row, line += strip.row_step, weights += taps * kLanes) {
      add_row(sums, line, weights);
    }
    first_weights += strip.weights_step;

    const F32x4 min = LoadSplat(&strip.min);
    const F32x4 max = LoadSplat(&strip.max);
    float* output = strip.output + channel;
    const auto store = [&](size_t lanes) SANDERLING_INLINE_LAMBDA {
      Unroll<kStripWidth>([&](auto i) {
        if (!kWhole && static_cast<int>(i) >= strip.outputs) return;
        StoreFirst(ClampKeepingNan(sums[i], min, max), output, lanes);
        output += strip.pixel_step;
      });
    };
    channel + kLanes <= channels ? store(kLanes) : store(channels - channel);
  }
}

// The columns that `kTaps` taps read for a strip.
template <int kTaps, int kStride>
struct Columns {
  static constexpr int kCount = (kStripWidth - 1) * kStride + kTaps;

  // With `kWhole`, none is in the padding.
  template <bool kWhole>
  static HWY_INLINE Columns From(const Strip& strip, int start) {
    if (kWhole) return {0, start * strip.pixel_step};
    const int begin = std::clamp(-start, 0, kCount);
    const int end =
        static_cast<int>(std::clamp<int64_t>(int64_t{strip.width} - start, begin, kCount));
    return {(uint32_t{1} << end) - (uint32_t{1} << begin),
            begin == end ? 0 : (start + begin) * strip.pixel_step};
  }

  template <bool kWhole>
  HWY_INLINE void Add(Sums& sums, const float* line, size_t step, const float* taps) const {
    F32x4 weights[kTaps];
    Unroll<kTaps>([&](auto tap) { weights[tap] = Load4(taps + tap * kLanes); });
    const float* input = line + first;
    uint32_t columns = inside;
    SANDERLING_OPAQUE(columns);
    Unroll<kCount>([&](auto column) {
      if (!kWhole && (columns & (uint32_t{1} << column)) == 0) return;
      const F32x4 x = Load4(input);
      input += step;
      SANDERLING_OPAQUE(input);
      Unroll<kStripWidth>([&](auto i) {
        constexpr int kTap = static_cast<int>(decltype(column)::value - i * kStride);
        if constexpr (kTap >= 0 && kTap < kTaps) {
          sums[i] = MultiplyAdd(x, weights[kTap], sums[i]);
          SANDERLING_PIN(sums[i]);
        }
      });
    });
  }

  uint32_t inside;  // A bit for each.
  size_t first;     // Where the first that is inside lies in its line.
};

// For adjacent taps: `kTaps` of them, or any number if that is 0. With `kWhole`, the strip is full
// and has no padding.
template <int kTaps, int kStride, bool kWhole>
void ConvolveSliding(const Strip& strip) {
  const size_t step = strip.pixel_step;
  if constexpr (kTaps != 0) {
    const auto columns = Columns<kTaps, kStride>::template From<kWhole>(strip, strip.start);
    ConvolveStrip<kWhole>(
        strip, kTaps,
        [&](Sums& sums, const float* line, const float* row)
            SANDERLING_INLINE_LAMBDA { columns.template Add<kWhole>(sums, line, step, row); });
  } else {
    const int kernel = strip.axis->kernel;
    ConvolveStrip<kWhole>(
        strip, kernel,
        [&](Sums& sums, const float* line, const float* row) SANDERLING_INLINE_LAMBDA {
          int tap = 0;
          const auto add = [&]<int kPiece>() SANDERLING_INLINE_LAMBDA {
#pragma clang loop unroll(disable)
            for (; tap + kPiece <= kernel; tap += kPiece) {
              Columns<kPiece, kStride>::template From<kWhole>(strip, strip.start + tap)
                  .template Add<kWhole>(sums, line, step, row + tap * kLanes);
            }
          };
          add.template operator()<kPieceTaps>();
          add.template operator()<1>();
        });
  }
}

template <int kTaps, int kStride>
void ConvolveSliding(const Strip& strip) {
  const bool whole = strip.outputs == kStripWidth && strip.start >= 0 &&
                     strip.start + strip.axis->kernel <= strip.width - (kStripWidth - 1) * kStride;
  whole ? ConvolveSliding<kTaps, kStride, true>(strip)
        : ConvolveSliding<kTaps, kStride, false>(strip);
}

// For any width, stride and dilation, with a load for each multiply-add.
void ConvolveAny(const Strip& strip) {
  const WindowAxis& axis = *strip.axis;
  const size_t channels = strip.channels;
  // Unsigned, so that a column in the padding at either end is past the size.
  const uint32_t size = axis.input;
  const uint32_t stride = axis.stride;
  ConvolveStrip<false>(
      strip, axis.kernel,
      [&](Sums& sums, const float* line, const float* row) SANDERLING_INLINE_LAMBDA {
#pragma clang loop unroll(disable)
        for (int tap = 0; tap < axis.kernel; ++tap) {
          const F32x4 weight = Load4(row + tap * kLanes);
          uint32_t column = strip.start + tap * axis.dilation;
          Unroll<kStripWidth>([&](auto i) {
            if (column < size)
              sums[i] = MultiplyAdd(Load4(line + column * channels), weight, sums[i]);
            column += stride;
            SANDERLING_OPAQUE(column);
          });
        }
      });
}

using StripFunction = void (*)(const Strip&);

// A dilated kernel sees as many interleaved lines as its dilation, in which its taps are adjacent.
// That pays if their strips are at least half full.
int PhasesOf(const WindowAxis& axis) {
  return axis.stride == 1 && axis.output / axis.dilation > kStripWidth / 2 ? axis.dilation : 1;
}

StripFunction ChooseStripFunction(const WindowAxis& axis) {
  if (axis.dilation != PhasesOf(axis) || axis.stride > 2) return ConvolveAny;
  const bool dense = axis.stride == 1;
  if (axis.kernel == 3) return dense ? ConvolveSliding<3, 1> : StripFunction{ConvolveSliding<3, 2>};
  if (axis.kernel == 5) return dense ? ConvolveSliding<5, 1> : StripFunction{ConvolveSliding<5, 2>};
  if (!dense) return ConvolveAny;
  return axis.kernel == 7 ? ConvolveSliding<7, 1> : StripFunction{ConvolveSliding<0, 1>};
}

// Convolves the neighbouring outputs that `strip` stands for, as one strip of each phase.
void ConvolvePhases(Strip strip, int phases, StripFunction convolve) {
  const float* line = strip.input;
  const int start = strip.start;
  const int outputs = strip.outputs;
  for (int phase = 0; phase < std::min(phases, outputs); ++phase, strip.output += strip.channels) {
    const int first = ((start + phase) % phases + phases) % phases;
    strip.input = line + first * strip.channels;
    strip.width = (strip.axis->input - first + phases - 1) / phases;
    strip.start = (start + phase - first) / phases;
    strip.outputs = CeilDivide(outputs - phase, phases);
    convolve(strip);
  }
}

size_t PackedBytes(const ConvShape& shape) {
  return CheckedBytes({RoundUp(shape.output_channels(), kLanes), shape.taps(), sizeof(float)});
}

// As [channels / 4, taps, 4].
void Pack(const ConvShape& shape, const float* weights, float* packed) {
  const size_t channels = shape.output_channels();
  const size_t taps = shape.taps();
  for (size_t channel = 0; channel < RoundUp(channels, kLanes); ++channel) {
    for (size_t tap = 0; tap < taps; ++tap) {
      packed[(channel / kLanes * taps + tap) * kLanes + channel % kLanes] =
          channel < channels ? weights[channel * taps + tap] : 0;
    }
  }
}

// With several outputs for each input channel, the channels are first repeated into scratch memory.
size_t ScratchBytes(const ConvShape& shape) {
  if (shape.group_outputs == 1) return 0;
  return CheckedBytes({shape.batch, shape.input_pixels(), shape.output_channels(), sizeof(float)});
}

const float* RepeatChannels(const ConvShape& shape, const float* input, float* repeated) {
  const size_t elements = shape.batch * shape.input_pixels() * shape.groups;
  const auto count = static_cast<int64_t>(elements);
  const auto times = static_cast<int64_t>(shape.group_outputs);
  StridedCopy(sizeof(float), Shape{count, times}, {Shape{1, 0}}, {Shape{times, 1}})(
      reinterpret_cast<const std::byte*>(input), reinterpret_cast<std::byte*>(repeated));
  return repeated;
}

void Run(const ConvShape& whole, const ConvOperands& operands) {
  const ConvShape shape = whole.WithoutUnitAxes();
  const WindowAxis vertical = shape.window.rank == 2 ? shape.window.axes[0] : WindowAxis();
  const WindowAxis& horizontal = shape.window.last();
  const size_t channels = shape.output_channels();
  const size_t line_floats = horizontal.input * channels;
  const float* input = shape.group_outputs == 1
                           ? operands.input
                           : RepeatChannels(shape, operands.input, operands.scratch);
  const StripFunction convolve = ChooseStripFunction(horizontal);
  const Epilogue& epilogue = operands.epilogue;
  const int phases = PhasesOf(horizontal);
  const int stretch = std::min<int64_t>(int64_t{phases} * kStripWidth, horizontal.output);
  const size_t strips = CeilDivide(horizontal.output, stretch);

  const auto run = [&](size_t begin, size_t end, size_t) {
    Strip strip{.row_step = vertical.dilation * line_floats,
                .axis = &horizontal,
                .width = horizontal.input,
                .pixel_step = phases * channels,
                .channels = channels,
                .weights_step = shape.taps() * kLanes,
                .bias = operands.bias != nullptr ? operands.bias : kZeros.data(),
                .bias_step = operands.bias != nullptr ? 1U : 0U,
                .min = epilogue.min,
                .max = epilogue.max};
    size_t line = begin / strips;
    int x = static_cast<int>(begin % strips) * stretch;
    size_t pixel = line * horizontal.output + x;
    size_t finished = pixel;
    for (size_t item = begin; item < end; ++line, x = 0) {
      const int y = static_cast<int>(line % vertical.output);
      const IndexRange rows = vertical.TapsInside(y);
      strip.rows = rows.end - rows.begin;
      const int top = strip.rows == 0 ? 0 : vertical.Start(y) + rows.begin * vertical.dilation;
      strip.input = input + (line / vertical.output * vertical.input + top) * line_floats;
      strip.weights = operands.weights + rows.begin * kLanes * horizontal.kernel;
      for (; x < horizontal.output && item < end; x += strip.outputs) {
        strip.start = horizontal.Start(x);
        strip.outputs = std::min(stretch, horizontal.output - x);
        strip.output = operands.output + pixel * channels;
        phases == 1 ? convolve(strip) : ConvolvePhases(strip, phases, convolve);
        pixel += strip.outputs;
        ++item;

        if (epilogue.step_count == 0) continue;
        if (item < end && (pixel - finished) * channels < kStepFloats) continue;
        ApplySteps(epilogue, {operands.output + finished * channels, channels, finished, 0,
                              pixel - finished, channels});
        finished = pixel;
      }
    }
  };
  // A tap costs about two multiply-adds of a matrix product.
  ParallelFor(shape.batch * vertical.output * strips,
              ItemCost({2, static_cast<size_t>(stretch), channels, shape.taps()}), run);
}

constexpr ConvAlgorithm kDepthwiseConv{ScratchBytes, Run};

}  // namespace

constinit const FilterLayout kDepthwiseFilters{"depthwise", PackedBytes, Pack, &kDepthwiseConv};

}  // namespace sanderling
