// Convolution as a product with a row for each output pixel and a depth of taps times channels.
// Once the input is padded, an element of a window is at the sum of its pixel's offset and its
// tap's, so two short tables stand in for a copy of every window. Bands of the outermost axis are
// padded one at a time, and stay in the cache.
#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "kernels/convolution/conv.h"
#include "kernels/convolution/offset_tables.h"
#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"
#include "kernels/simd/simd.h"

namespace sanderling {
namespace {

// A band of the input takes a quarter of the smallest common second-level cache, beside the
// weights.
constexpr size_t kBandBytes = size_t{128} * 1024;

// The weights are read once for each band, which costs little if it has this many pixels.
constexpr size_t kMinBandPixels = 192;

// The input positions, padding included, that `outputs` positions read.
size_t Reach(const WindowAxis& axis, size_t outputs) {
  return (outputs - 1) * axis.stride + axis.span();
}

struct Bands {
  explicit Bands(const ConvShape& shape) {
    const WindowGeometry& window = shape.window;
    for (size_t i = 0; i < window.rank; ++i) {
      const WindowAxis& axis = window.axes[i];
      padded = padded || axis.pad_begin > 0 || Reach(axis, axis.output) > axis.input;
    }
    steps[window.rank - 1] = shape.input_channels();
    for (size_t i = window.rank - 1; i > 0; --i) {
      const WindowAxis& axis = window.axes[i];
      steps[i - 1] = CheckedBytes({steps[i], padded ? Reach(axis, axis.output) : axis.input});
    }

    const WindowAxis& outer = window.axes[0];
    slice_pixels = shape.output_pixels() / outer.output;
    const size_t fitting =
        kBandBytes / sizeof(float) / std::max<size_t>(steps[0], 1) / outer.stride;
    const size_t wanted = std::max({fitting, CeilDivide(kMinBandPixels, slice_pixels),
                                    static_cast<size_t>(outer.span() / outer.stride)});
    per_image = std::max<size_t>(outer.output / wanted, 1);
    slices = CeilDivide<size_t>(outer.output, per_image);
    per_image = CeilDivide<size_t>(outer.output, slices);

    table_floats = WholeLines(CheckedBytes(
        {slices * slice_pixels + shape.taps() * shape.group_inputs, sizeof(uint32_t)}));
    if (padded)
      area_floats = WholeLines(CheckedBytes({Reach(outer, slices), steps[0], sizeof(float)}));
  }

  bool padded = false;
  AxisSizes steps{};    // In floats, of the padded input.
  size_t slice_pixels;  // Output pixels at one position of the outermost axis.
  size_t slices;        // Such positions in a band.
  size_t per_image;
  size_t table_floats;
  size_t area_floats = 0;
};

void FillOffsets(const ConvShape& shape, const Bands& bands, uint32_t* rows, uint32_t* depths) {
  rows[0] = 0;
  size_t row_count = 1;
  size_t depth = shape.group_inputs;
  std::iota(depths, depths + depth, 0);
  for (size_t i = shape.window.rank; i-- > 0;) {
    const WindowAxis& axis = shape.window.axes[i];
    row_count = RepeatOffsets(rows, row_count, i == 0 ? bands.slices : axis.output,
                              axis.stride * bands.steps[i]);
    depth = RepeatOffsets(depths, depth, axis.kernel, axis.dilation * bands.steps[i]);
  }
}

// Copies `count` positions of axis `index` from `start` on, with zeros where they are padding.
void CopyPadded(const WindowGeometry& window, const AxisSizes& steps, size_t index, int start,
                size_t count, const float* from, size_t from_step, float* to) {
  const size_t step = steps[index];
  const auto [begin, end] =
      IndicesInside(start, 1, static_cast<int>(count), window.axes[index].input);
  std::memset(to, 0, begin * step * sizeof(float));
  std::memset(to + end * step, 0, (count - end) * step * sizeof(float));
  if (begin == end) return;
  from += (start + begin) * from_step;
  if (index + 1 == window.rank) {
    std::memcpy(to + begin * step, from, (end - begin) * step * sizeof(float));
    return;
  }
  const WindowAxis& inner = window.axes[index + 1];
  for (int i = begin; i < end; ++i, from += from_step) {
    CopyPadded(window, steps, index + 1, inner.Start(0), Reach(inner, inner.output), from,
               from_step / std::max(inner.input, 1), to + i * step);
  }
}

// `gemm` has its rows and its left operand.
void MultiplyGroups(const ConvShape& shape, const ConvOperands& operands, Gemm gemm) {
  gemm.depth = shape.taps() * shape.group_inputs;
  gemm.columns = shape.group_outputs;
  gemm.c_stride = shape.output_channels();
  gemm.c = operands.output + gemm.first_row * gemm.c_stride;
  gemm.epilogue = &operands.epilogue;
  gemm.may_skip_zeros =
      shape.may_round && (gemm.depth_offsets == nullptr || shape.group_inputs % kTermGroup == 0);
  const size_t cost = ItemCost({gemm.rows, gemm.depth, gemm.columns});
  ForEachBlock(shape.groups, cost, [&](size_t group, size_t) {
    Gemm part = gemm;
    part.a += group * shape.group_inputs;
    part.b =
        Panels::Packed(operands.weights + group * PackedSize(gemm.depth, gemm.columns), gemm.depth);
    part.first_column = group * gemm.columns;
    part.c += part.first_column;
    if (operands.bias != nullptr) part.bias = operands.bias + part.first_column;
    MultiplyInParallel(part);
  });
}

size_t PackedBytes(const ConvShape& shape) {
  return CheckedBytes({shape.groups, PackedSize(1, shape.group_outputs), shape.taps(),
                       shape.group_inputs, sizeof(float)});
}

void Pack(const ConvShape& shape, const float* weights, float* packed) {
  const size_t taps = shape.taps();
  const size_t inputs = shape.group_inputs;
  const size_t depth = taps * inputs;
  for (size_t group = 0; group < shape.groups; ++group) {
    for (size_t n = 0; n < shape.group_outputs; n += kPanelColumns) {
      const size_t columns = std::min(kPanelColumns, shape.group_outputs - n);
      if (taps == 1) PackTransposedPanels(weights, depth, depth, columns, packed);
      for (size_t tap = 0; taps > 1 && tap < taps; ++tap) {
        PackStridedPanel(weights + tap, taps, depth, inputs, columns,
                         packed + tap * inputs * kPanelColumns);
      }
      weights += columns * depth;
      packed += kPanelColumns * depth;
    }
  }
}

size_t ScratchBytes(const ConvShape& shape) {
  if (shape.window.IsPointwise()) return 0;
  const Bands bands(shape.WithoutUnitAxes());
  const uint64_t areas = BlockAreas(shape.batch * bands.per_image);
  return CheckedBytes({bands.table_floats + areas * bands.area_floats, sizeof(float)});
}

void Run(const ConvShape& whole, const ConvOperands& operands) {
  const ConvShape shape = whole.WithoutUnitAxes();
  if (whole.window.IsPointwise()) {
    return MultiplyGroups(shape, operands,
                          {.rows = shape.batch * shape.output_pixels(),
                           .a = operands.input,
                           .a_stride = shape.input_channels()});
  }
  const Bands bands(shape);
  auto* row_offsets = reinterpret_cast<uint32_t*>(operands.scratch);
  uint32_t* depth_offsets = row_offsets + bands.slices * bands.slice_pixels;
  FillOffsets(shape, bands, row_offsets, depth_offsets);

  const WindowAxis& outer = shape.window.axes[0];
  const size_t image_floats = shape.input_pixels() * shape.input_channels();
  const size_t slice_floats = image_floats / std::max(outer.input, 1);
  const size_t cost = ItemCost({bands.slices, bands.slice_pixels, shape.taps(), shape.group_inputs,
                                shape.output_channels()});
  ForEachBlock(shape.batch * bands.per_image, cost, [&](size_t band, size_t area) {
    const size_t image = band / bands.per_image;
    const size_t first = band % bands.per_image * bands.slices;
    const size_t slices = std::min(bands.slices, outer.output - first);
    const int start = outer.Start(static_cast<int>(first));
    const float* input = operands.input + image * image_floats;
    float* copy = operands.scratch + bands.table_floats + area * bands.area_floats;
    if (bands.padded) {
      CopyPadded(shape.window, bands.steps, 0, start, Reach(outer, slices), input, slice_floats,
                 copy);
    }
    MultiplyGroups(shape, operands,
                   {.rows = slices * bands.slice_pixels,
                    .a = bands.padded ? copy : input + start * slice_floats,
                    .first_row = (image * outer.output + first) * bands.slice_pixels,
                    .row_offsets = row_offsets,
                    .depth_offsets = depth_offsets});
  });
}

double Cost(const ConvShape& shape) {
  // A tile of one vector loads more than it multiplies, and takes almost as long as one of two.
  constexpr size_t kLeastColumns = 7;
  // Starting and storing a tile takes about as long as this much of the depth.
  constexpr size_t kTileDepth = 4;
  const size_t columns = std::max(RoundUp(shape.group_outputs, kLanes), kLeastColumns);
  return Real(shape.batch, shape.output_pixels(), shape.groups, columns) *
         (Real(shape.taps(), shape.group_inputs) + kTileDepth);
}

}  // namespace

constinit const FilterLayout kPanelFilters{"panels", PackedBytes, Pack};
constinit const ConvAlgorithm kDirectConv{ScratchBytes, Run, Cost};

}  // namespace sanderling
