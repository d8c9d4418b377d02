// Convolution with so few outputs in a group that they cannot fill a vector. A band of the input is
// copied to padded planes, one for each channel and each phase of the strides. There the same tap
// of neighbouring pixels reads neighbouring floats, so a vector holds four pixels.
#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "kernels/convolution/conv.h"
#include "kernels/convolution/offset_tables.h"
#include "kernels/movement/strided_copy.h"
#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"
#include "kernels/simd/simd.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// The planes of a band take an eighth of the smallest common second-level cache.
constexpr size_t kBandFloats = size_t{64} * 1024 / sizeof(float);

// Fewer pixels would not repay setting up a band.
constexpr size_t kMinBandPixels = 256;

// The vectors of a tile, by the number of outputs: the eight sums that keep the arithmetic units
// busy, within V8's 15 registers.
constexpr size_t kTileVectors[kLanes] = {8, 4, 3, 2};
constexpr size_t kWidestTile = kTileVectors[0] * kLanes;

using Sizes = std::array<int64_t, kMaxRank>;

// Taps that are `period` apart read the same plane, `shift` positions apart.
struct Phases {
  explicit Phases(const WindowAxis& axis)
      : period(std::min(axis.stride / std::gcd(axis.stride, axis.dilation), axis.kernel)),
        shift(axis.dilation / std::gcd(axis.stride, axis.dilation)),
        halo((axis.kernel - 1) / period * shift) {}

  size_t period;
  size_t shift;
  size_t halo;  // How much longer a plane is than its outputs.
};

struct Layout {
  explicit Layout(const ConvShape& shape) {
    const WindowGeometry& window = shape.window;
    steps[window.rank - 1] = 1;
    for (size_t i = window.rank; i-- > 0;) {
      const Phases along(window.axes[i]);
      phases *= along.period;
      if (i > 0) steps[i - 1] = CheckedBytes({steps[i], window.axes[i].output + along.halo});
    }
    // As many groups at a time as share a cache line of the input.
    groups = std::min(CeilDivide(kLineFloats, shape.group_inputs), shape.groups);
    planes = CheckedBytes({phases, groups, shape.group_inputs});

    const WindowAxis& outer = window.axes[0];
    const size_t halo = Phases(outer).halo;
    const size_t wanted =
        std::max({kBandFloats / planes / steps[0], CeilDivide(kMinBandPixels, steps[0]), 2 * halo});
    slices = CeilDivide<size_t>(outer.output, std::max<size_t>(outer.output / wanted, 1));
    bands = CeilDivide<size_t>(outer.output, slices);

    // An odd number of cache lines spreads the planes over the cache's sets.
    const auto plane = [&](size_t length) {
      return WholeLines(CheckedBytes({length, steps[0], sizeof(float)})) | kLineFloats;
    };
    input_step = plane(slices + halo);
    output_step = plane(slices) + kWidestTile;
    input_floats = CheckedBytes({planes, input_step}) + kWidestTile;
    area_floats = input_floats + CheckedBytes({groups, shape.group_outputs, output_step});
    table_floats = WholeLines(CheckedBytes({shape.taps(), shape.group_inputs, sizeof(uint32_t)}));
  }

  AxisSizes steps{};  // Within a plane.
  size_t phases = 1;
  size_t groups;  // Of one item of work.
  size_t planes;  // As [phases, groups, channels].
  size_t slices;  // Positions of the outermost axis in a band.
  size_t bands;   // In an image.
  size_t input_step;
  size_t output_step;
  size_t input_floats;
  size_t area_floats;
  size_t table_floats;
};

// Where each term of a sum lies in the planes, in the order of the packed weights.
void FillOffsets(const ConvShape& shape, const Layout& layout, uint32_t* offsets) {
  offsets[0] = 0;
  size_t size = RepeatOffsets(offsets, 1, shape.group_inputs, layout.input_step);
  size_t phase_step = layout.groups * shape.group_inputs * layout.input_step;
  for (size_t i = shape.window.rank; i-- > 0;) {
    const Phases along(shape.window.axes[i]);
    size = RepeatOffsets(offsets, size, shape.window.axes[i].kernel, [&](size_t tap) {
      return tap % along.period * phase_step + tap / along.period * along.shift * layout.steps[i];
    });
    phase_step *= along.period;
  }
}

// The pixels of one group.
struct Stretch {
  const float* planes;
  const uint32_t* offsets;
  size_t depth;
  const float* weights;
  const float* bias;  // May be null.
  float* results;
  size_t result_step;
  size_t pixels;
};

template <size_t kOutputs>
void ConvolveStretch(const Stretch& stretch) {
  constexpr size_t kVectors = kTileVectors[kOutputs - 1];
  for (size_t pixel = 0; pixel < stretch.pixels; pixel += kVectors * kLanes) {
    F32x4 sums[kOutputs][kVectors];
    Unroll<kOutputs>([&](auto n) {
      const F32x4 bias = stretch.bias != nullptr ? LoadSplat(stretch.bias + n) : Splat(0);
      Unroll<kVectors>([&](auto v) { sums[n][v] = bias; });
    });
    const float* planes = stretch.planes + pixel;
    const float* row = stretch.weights;
    const uint32_t* end = stretch.offsets + stretch.depth;
#pragma clang loop unroll(disable)
    for (const uint32_t* offset = stretch.offsets; offset != end; ++offset, row += kPanelColumns) {
      const float* input = planes + *offset;
      SANDERLING_OPAQUE(input);
      SANDERLING_OPAQUE(row);
      F32x4 weights[kOutputs];
      Unroll<kOutputs>([&](auto n) { weights[n] = LoadSplat(row + n); });
      Unroll<kVectors>([&](auto v) {
        const F32x4 x = Load4(input + v * kLanes);
        Unroll<kOutputs>([&](auto n) {
          sums[n][v] = MultiplyAdd(x, weights[n], sums[n][v]);
          SANDERLING_PIN(sums[n][v]);
        });
      });
    }
    Unroll<kOutputs>([&](auto n) {
      float* to = stretch.results + n * stretch.result_step + pixel;
      Unroll<kVectors>([&](auto v) { Store4(sums[n][v], to + v * kLanes); });
    });
  }
}

constexpr void (*kStretchFunctions[kLanes])(const Stretch&) = {
    ConvolveStretch<1>, ConvolveStretch<2>, ConvolveStretch<3>, ConvolveStretch<4>};

// Positions [first, first + slices) of an image's outermost axis, in some of the groups.
struct Band {
  size_t image;
  size_t first;
  size_t slices;
  size_t group;
  size_t groups;
};

void CopyFloats(std::span<const int64_t> sizes, Placement from, const float* source, Placement to,
                float* target) {
  StridedCopy(sizeof(float), sizes, from, to)(reinterpret_cast<const std::byte*>(source),
                                              reinterpret_cast<std::byte*>(target));
}

void FillPlanes(const ConvShape& shape, const Layout& layout, const Band& band, const float* input,
                float* planes) {
  const size_t rank = shape.window.rank;
  const size_t channel_step = shape.channels_first ? shape.input_pixels() : 1;
  input += band.image * shape.input_pixels() * shape.input_channels() +
           band.group * shape.group_inputs * channel_step;
  const size_t phase_floats = layout.planes / layout.phases * layout.input_step;
  for (size_t phase = 0; phase < layout.phases; ++phase) {
    Sizes sizes{static_cast<int64_t>(band.groups * shape.group_inputs)};
    Sizes from_strides{static_cast<int64_t>(channel_step)};
    Sizes to_strides{static_cast<int64_t>(layout.input_step)};
    Placement from{from_strides};
    Placement to{to_strides};
    bool is_padded = false;
    int64_t step = shape.channels_first ? 1 : static_cast<int64_t>(shape.input_channels());
    for (size_t i = rank, rest = phase; i-- > 0;) {
      const WindowAxis& axis = shape.window.axes[i];
      const Phases along(axis);
      const int64_t start = axis.Start(i == 0 ? static_cast<int>(band.first) : 0) +
                            static_cast<int64_t>(rest % along.period) * axis.dilation;
      const size_t length = (i == 0 ? band.slices : axis.output) + along.halo;
      const auto [begin, end] =
          IndicesInside(start, axis.stride, static_cast<int>(length), axis.input);
      sizes[i + 1] = end - begin;
      is_padded = is_padded || end - begin < length;
      from_strides[i + 1] = step * axis.stride;
      to_strides[i + 1] = static_cast<int64_t>(layout.steps[i]);
      from.offset += (start + int64_t{begin} * axis.stride) * step;
      to.offset += begin * to_strides[i + 1];
      step *= axis.input;
      rest /= along.period;
    }
    float* target = planes + phase * phase_floats;
    if (is_padded) std::memset(target, 0, phase_floats * sizeof(float));
    CopyFloats(std::span(sizes).first(rank + 1), from, input, to, target);
  }
}

void WriteResults(const ConvShape& shape, const Layout& layout, const Band& band,
                  const float* results, const ConvOperands& operands) {
  const size_t rank = shape.window.rank;
  const size_t channels = shape.output_channels();
  const size_t columns = band.groups * shape.group_outputs;
  Sizes sizes{};
  Sizes from{};
  Sizes to{};
  sizes[rank] = static_cast<int64_t>(columns);
  from[rank] = static_cast<int64_t>(layout.output_step);
  to[rank] = 1;
  size_t pixels = 1;
  for (size_t i = rank; i-- > 0; pixels *= sizes[i]) {
    sizes[i] = i == 0 ? static_cast<int64_t>(band.slices) : shape.window.axes[i].output;
    from[i] = static_cast<int64_t>(layout.steps[i]);
    to[i] = static_cast<int64_t>(pixels) * static_cast<int64_t>(channels);
  }
  const size_t row = band.image * shape.output_pixels() + band.first * (pixels / band.slices);
  const size_t column = band.group * shape.group_outputs;
  float* output = operands.output + row * channels + column;
  CopyFloats(std::span(sizes).first(rank + 1), {from}, results, {to}, output);
  ApplyEpilogue(operands.epilogue, {output, channels, row, column, pixels, columns});
}

void ConvolveBand(const ConvShape& shape, const Layout& layout, const Band& band,
                  const ConvOperands& operands, float* planes) {
  FillPlanes(shape, layout, band, operands.input, planes);
  const size_t depth = shape.taps() * shape.group_inputs;
  const size_t outputs = shape.group_outputs;
  // The halos between the lines are convolved too, to no purpose.
  size_t pixels = (band.slices - 1) * layout.steps[0] + 1;
  for (size_t i = 1; i < shape.window.rank; ++i) {
    pixels += (shape.window.axes[i].output - 1) * layout.steps[i];
  }
  float* results = planes + layout.input_floats;
  for (size_t i = 0; i < band.groups; ++i) {
    const size_t group = band.group + i;
    kStretchFunctions[outputs - 1](
        {.planes = planes + i * shape.group_inputs * layout.input_step,
         .offsets = reinterpret_cast<const uint32_t*>(operands.scratch),
         .depth = depth,
         .weights = operands.weights + group * PackedSize(depth, outputs),
         .bias = operands.bias != nullptr ? operands.bias + group * outputs : nullptr,
         .results = results + i * outputs * layout.output_step,
         .result_step = layout.output_step,
         .pixels = pixels});
  }
  WriteResults(shape, layout, band, results, operands);
}

size_t ScratchBytes(const ConvShape& shape) {
  const Layout layout(shape.WithoutUnitAxes());
  return CheckedBytes(
      {layout.table_floats + uint64_t{ThreadCount()} * layout.area_floats, sizeof(float)});
}

void Run(const ConvShape& whole, const ConvOperands& operands) {
  const ConvShape shape = whole.WithoutUnitAxes();
  const Layout layout(shape);
  FillOffsets(shape, layout, reinterpret_cast<uint32_t*>(operands.scratch));
  const size_t parts = CeilDivide(shape.groups, layout.groups);
  const size_t cost = ItemCost({layout.groups, shape.group_outputs + 1, shape.taps(),
                                shape.group_inputs, layout.slices, layout.steps[0]});
  ParallelFor(
      shape.batch * layout.bands * parts, cost, [&](size_t item, size_t end, size_t thread) {
        for (; item < end; ++item) {
          const size_t first = item / parts % layout.bands * layout.slices;
          const size_t group = item % parts * layout.groups;
          const Band band{item / parts / layout.bands, first,
                          std::min(layout.slices, shape.window.axes[0].output - first), group,
                          std::min(layout.groups, shape.groups - group)};
          ConvolveBand(shape, layout, band, operands,
                       operands.scratch + layout.table_floats + thread * layout.area_floats);
        }
      });
}

double Cost(const ConvShape& whole) {
  // In multiply-adds: one of these tiles, which has a load to itself; moving a float to or from
  // a plane; and setting up the copy of one phase.
  constexpr double kTermCost = 1.25;
  constexpr double kMoveCost = 6;
  constexpr double kCopyCost = 2000;
  if (whole.group_outputs > kLanes || whole.group_inputs == 0) return kImpossible;
  const ConvShape shape = whole.WithoutUnitAxes();
  double pixels = 1;
  double phases = 1;
  for (size_t i = 0; i < shape.window.rank; ++i) {
    const Phases along(shape.window.axes[i]);
    pixels *= shape.window.axes[i].output + (i > 0 ? static_cast<double>(along.halo) : 0);
    phases *= static_cast<double>(along.period);
  }
  const double terms = Real(shape.taps(), shape.group_inputs, shape.output_channels());
  const double moved = phases * Real(shape.input_channels()) + Real(shape.output_channels());
  const double copies = (phases + 1) * Real(CeilDivide(shape.input_channels(), kLineFloats));
  return Real(shape.batch) *
         ((pixels + Real(kWidestTile / 2)) * (kTermCost * terms + kMoveCost * moved) +
          kCopyCost * copies);
}

}  // namespace

constinit const ConvAlgorithm kPlanarConv{ScratchBytes, Run, Cost};

}  // namespace sanderling
