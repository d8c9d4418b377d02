// Winograd's minimal filtering, as in Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks" (2016). A tile of inputs and the filter are each evaluated at a grid of points, where
// convolution is one matrix product for each point, and the outputs are interpolated from those.
//
// Transformed, a 3x3 filter is four times as large, and reading that from memory takes longer than
// making it. So filters stay as the direct algorithm packs them, and are transformed on every run.
#include <algorithm>

#include "kernels/convolution/conv.h"
#include "kernels/convolution/winograd_transforms.h"
#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"
#include "kernels/simd/simd.h"

namespace sanderling {
namespace {

constexpr size_t kGrid = kPoints * kPoints;

// The transformed inputs and products of a block take about this much of the second-level cache,
// and so does a slice of the transformed filters.
constexpr size_t kCachedFloats = size_t{320} * 1024 / sizeof(float);

// Transformed filters up to this size are made once for all blocks: those of 128 channels each way.
constexpr size_t kMaxKeptFloats = kGrid * 128 * 128;

// Reading a kept filter costs little in a block of this many tiles, and so does making one afresh
// in a block of that many.
constexpr size_t kMinTilesIfKept = 18;
constexpr size_t kMinTilesIfRemade = 48;

// Blocks are cut at multiples of this, the height of a product's tile.
constexpr size_t kTileMultiple = 6;

// Transforming a value and moving it twice costs about this many multiply-adds.
constexpr size_t kTransformCost = 6;

// The first output of a tile. Its others are a dilation apart.
struct TilePlace {
  size_t image;
  size_t y;
  size_t x;
};

// Room for one matrix at each point. An odd number of cache lines between them spreads them over
// the cache's sets.
size_t PointStep(size_t rows, size_t columns) {
  const size_t step = WholeLines(CheckedBytes({rows, columns, sizeof(float)})) | kLineFloats;
  return CheckedBytes({step, kGrid, sizeof(float)}) / kGrid / sizeof(float);
}

// A dilated filter sees as many interleaved images as its dilation, each with tiles of its own.
size_t TilesAlong(const WindowAxis& axis) {
  const size_t stretches = CeilDivide<size_t>(axis.output, TileSide(axis.kernel) * axis.dilation);
  return stretches * axis.dilation;
}

size_t TileStart(const WindowAxis& axis, size_t index) {
  const size_t phase = index % axis.dilation;
  return (index - phase) * TileSide(axis.kernel) + phase;
}

// The tiles are taken in blocks, and the output channels of a block in slices.
struct Layout {
  explicit Layout(const ConvShape& shape)
      : across(TilesAlong(shape.window.axes[1])),
        down(TilesAlong(shape.window.axes[0])),
        tiles(shape.batch * down * across),
        depth(RoundUp(shape.group_inputs, kLanes)) {
    const size_t outputs = RoundUp(shape.group_outputs, kPanelColumns);
    const size_t fitting_tiles = kCachedFloats / kGrid / (depth + outputs);
    keeps_filters = depth * outputs <= kMaxKeptFloats / kGrid && tiles >= 2 * kMinTilesIfRemade;
    const size_t wanted =
        std::max(fitting_tiles, keeps_filters ? kMinTilesIfKept : kMinTilesIfRemade);
    block_tiles = RoundUp(CeilDivide(tiles, std::max<size_t>(tiles / wanted, 1)), kTileMultiple);
    blocks = CeilDivide(tiles, block_tiles);

    const size_t fitting_panels = kCachedFloats / kGrid / depth / kPanelColumns;
    slice_columns = keeps_filters
                        ? outputs
                        : std::clamp(fitting_panels * kPanelColumns, kPanelColumns, outputs);
    slices = CeilDivide(outputs, slice_columns);

    input_step = PointStep(block_tiles, depth);
    filter_step = PointStep(shape.group_inputs, slice_columns);
    product_step = PointStep(block_tiles, slice_columns);
    const uint64_t areas = std::max(BlockAreas(blocks), BlockAreas(slices));
    const auto after = [](size_t start, uint64_t count, size_t step) {
      return CheckedBytes({start + count * kGrid * step, sizeof(float)}) / sizeof(float);
    };
    filters = after(0, BlockAreas(blocks), input_step);
    products = after(filters, keeps_filters ? 1 : areas, filter_step);
    end = after(products, areas, product_step);
  }

  size_t across;
  size_t down;
  size_t tiles;
  size_t depth;  // Input channels, in whole vectors.
  bool keeps_filters;
  size_t block_tiles;
  size_t blocks;
  size_t slice_columns;
  size_t slices;
  // In scratch memory, which starts with the transformed inputs.
  size_t input_step;
  size_t filter_step;
  size_t product_step;
  size_t filters;
  size_t products;
  size_t end;
};

// Output channels [column, column + columns) of tiles [tile, tile + tiles).
struct Slice {
  size_t tile;
  size_t tiles;
  size_t column;
  size_t columns;
};

class Convolver {
 public:
  Convolver(const ConvShape& shape, const ConvOperands& operands)
      : shape_(shape),
        vertical_(shape.window.axes[0]),
        horizontal_(shape.window.axes[1]),
        operands_(operands),
        layout_(shape) {}

  void Run() const {
    if (layout_.keeps_filters) {
      TransformFilters(0, shape_.group_outputs, operands_.scratch + layout_.filters);
    }
    const size_t cost = ItemCost({layout_.block_tiles, kGrid, layout_.depth, shape_.group_outputs});
    ForEachBlock(layout_.blocks, cost, [&](size_t block, size_t area) { RunBlock(block, area); });
    if (!IsDilated()) return;
    ApplyStepsInParallel(operands_.epilogue, operands_.output,
                         shape_.batch * shape_.output_pixels());
  }

 private:
  bool IsDilated() const { return vertical_.dilation > 1 || horizontal_.dilation > 1; }

  TilePlace Place(size_t tile) const {
    const size_t row = tile / layout_.across;
    return {row / layout_.down, TileStart(vertical_, row % layout_.down),
            TileStart(horizontal_, tile % layout_.across)};
  }

  void RunBlock(size_t block, size_t area) const {
    const size_t first = block * layout_.block_tiles;
    const size_t tiles = std::min(layout_.block_tiles, layout_.tiles - first);
    float* inputs = operands_.scratch + area * kGrid * layout_.input_step;
    ParallelFor(tiles, kTransformCost * kGrid * layout_.depth,
                [&](size_t begin, size_t end, size_t) {
                  for (size_t i = begin; i < end; ++i)
                    TransformInput(Place(first + i), inputs + i * layout_.depth);
                });
    const size_t cost = ItemCost({tiles, kGrid, layout_.depth, layout_.slice_columns});
    ForEachBlock(layout_.slices, cost, [&](size_t slice, size_t slice_area) {
      const size_t column = slice * layout_.slice_columns;
      // Where blocks run side by side, a slice has its block's area or the first.
      RunSlice(
          {first, tiles, column, std::min(layout_.slice_columns, shape_.group_outputs - column)},
          inputs, std::max(area, slice_area));
    });
    if (operands_.epilogue.step_count == 0 || IsDilated()) return;
    ParallelFor(tiles, kGrid * shape_.group_outputs,
                [&](size_t begin, size_t end, size_t) { FinishTiles(first + begin, first + end); });
  }

  void RunSlice(const Slice& slice, const float* inputs, size_t area) const {
    float* filters = operands_.scratch + layout_.filters;
    if (!layout_.keeps_filters) {
      filters += area * kGrid * layout_.filter_step;
      TransformFilters(slice.column, slice.columns, filters);
    }
    float* products = operands_.scratch + layout_.products + area * kGrid * layout_.product_step;
    const size_t depth = shape_.group_inputs;
    const size_t columns = RoundUp(slice.columns, kLanes);
    ParallelFor(
        kGrid, ItemCost({slice.tiles, depth, columns}), [&](size_t begin, size_t end, size_t) {
          for (size_t point = begin; point < end; ++point) {
            Multiply({slice.tiles, depth, columns, inputs + point * layout_.input_step,
                      layout_.depth, Panels::Packed(filters + point * layout_.filter_step, depth),
                      products + point * layout_.product_step, columns});
          }
        });
    ParallelFor(slice.tiles, kTransformCost * kGrid * columns,
                [&](size_t begin, size_t end, size_t) {
                  for (size_t i = begin; i < end; ++i) {
                    const TilePlace place = Place(slice.tile + i);
                    horizontal_.kernel == 3
                        ? TransformOutput<TileSide(3)>(place, slice, products + i * columns)
                        : TransformOutput<TileSide(5)>(place, slice, products + i * columns);
                  }
                });
  }

  // Makes one packed matrix for each point.
  void TransformFilters(size_t column, size_t columns, float* to) const {
    const size_t floats = shape_.group_inputs * kPanelColumns;
    const size_t taps = shape_.taps();
    const auto transform = horizontal_.kernel == 3 ? TransformPanel<3> : TransformPanel<5>;
    const float* from = operands_.weights + column * shape_.group_inputs * taps;
    ParallelFor(CeilDivide(columns, kPanelColumns), ItemCost({kTransformCost, kGrid, floats}),
                [&](size_t begin, size_t end, size_t) {
                  for (size_t i = begin; i < end; ++i) {
                    transform(from + i * taps * floats, floats, to + i * floats,
                              layout_.filter_step);
                  }
                });
  }

  // A panel has `floats` for each tap.
  template <size_t kTaps>
  static void TransformPanel(const float* from, size_t floats, float* to, size_t point_step) {
    const FilterTransform<kTaps> transform;
    for (size_t i = 0; i < floats; i += kLanes) {
      StoreSquare<kTaps, kPoints>(transform, {from + i, kTaps * floats, floats}, to + i,
                                  point_step);
    }
  }

  // The inputs of a tile: where they lie, or, if they overlap the padding, copied to `spare`.
  Square InputSquare(TilePlace place, float* spare) const {
    const size_t channels = shape_.group_inputs;
    const size_t height = vertical_.input;
    const size_t width = horizontal_.input;
    const size_t down = vertical_.dilation;
    const size_t across = horizontal_.dilation;
    // Unsigned, so that the padding at either end is past the size.
    const size_t top = place.y - vertical_.pad_begin;
    const size_t left = place.x - horizontal_.pad_begin;
    const float* image = operands_.input + place.image * height * width * channels;
    if (std::max(top, top + (kPoints - 1) * down) < height &&
        std::max(left, left + (kPoints - 1) * across) < width) {
      return {image + (top * width + left) * channels, down * width * channels, across * channels};
    }
    const size_t step = layout_.input_step;
#pragma clang loop unroll(disable)
    for (size_t point = 0; point < kGrid; ++point) {
      const size_t y = top + point / kPoints * down;
      const size_t x = left + point % kPoints * across;
      const bool inside = y < height && x < width;
      const float* from = inside ? image + (y * width + x) * channels : image;
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < channels; i += kLanes) {
        Store4(inside ? Load4(from + i) : Splat(0), spare + point * step + i);
      }
    }
    return {spare, kPoints * step, step};
  }

  void TransformInput(TilePlace place, float* to) const {
    Square from = InputSquare(place, to);
    const InputTransform transform;
    const size_t step = layout_.input_step;
    for (const float* end = to + layout_.depth; to != end; to += kLanes, from.data += kLanes) {
      StoreSquare<kPoints, kPoints>(transform, from, to, step);
    }
  }

  template <size_t kSide>
  void TransformOutput(TilePlace place, const Slice& slice, const float* products) const {
    const size_t height = vertical_.output;
    const size_t width = horizontal_.output;
    if (place.y >= height || place.x >= width) return;
    const size_t rows = CeilDivide<size_t>(height - place.y, vertical_.dilation);
    const size_t columns = CeilDivide<size_t>(width - place.x, horizontal_.dilation);
    const size_t across = horizontal_.dilation * shape_.group_outputs;
    const size_t down = vertical_.dilation * width * shape_.group_outputs;
    const size_t pixel = (place.image * height + place.y) * width + place.x;
    float* corner = operands_.output + pixel * shape_.group_outputs + slice.column;
    const float* biases = operands_.bias != nullptr ? operands_.bias + slice.column : nullptr;
    const size_t channels = slice.columns;
    const size_t step = layout_.product_step;
    const OutputTransform<kSide> transform;
    const F32x4 min = Splat(operands_.epilogue.min);
    const F32x4 max = Splat(operands_.epilogue.max);
    const auto finish = [&](size_t channel, bool whole) SANDERLING_INLINE_LAMBDA {
      const F32x4 bias = biases != nullptr ? Load4(biases + channel) : Splat(0);
      TransformSquare<kPoints, kSide>(transform, {products + channel, kPoints * step, step},
                                      [&](size_t y, size_t x, F32x4 value)
                                          SANDERLING_INLINE_LAMBDA {
                                            if (!whole && (y >= rows || x >= columns)) return;
                                            StoreFirst(ClampKeepingNan(value + bias, min, max),
                                                       corner + y * down + x * across + channel,
                                                       whole ? kLanes : channels - channel);
                                          });
    };
    size_t channel = 0;
    if (std::min(rows, columns) >= kSide) {
      for (; channel + kLanes <= channels; channel += kLanes) finish(channel, true);
    }
    for (; channel < channels; channel += kLanes) finish(channel, false);
  }

  // Applies the steps to undilated tiles, a row of them at a time.
  void FinishTiles(size_t begin, size_t end) const {
    const size_t side = TileSide(horizontal_.kernel);
    const size_t height = vertical_.output;
    const size_t width = horizontal_.output;
    while (begin < end) {
      const TilePlace place = Place(begin);
      const size_t count = std::min(end - begin, layout_.across - begin % layout_.across);
      for (size_t y = place.y; y < std::min(place.y + side, height); ++y) {
        FinishPixels((place.image * height + y) * width + place.x,
                     std::min(count * side, width - place.x));
      }
      begin += count;
    }
  }

  void FinishPixels(size_t first, size_t count) const {
    const size_t channels = shape_.group_outputs;
    ApplySteps(operands_.epilogue,
               {operands_.output + first * channels, channels, first, 0, count, channels});
  }

  const ConvShape& shape_;
  const WindowAxis& vertical_;
  const WindowAxis& horizontal_;
  const ConvOperands& operands_;
  Layout layout_;
};

double Cost(const ConvShape& shape) {
  // Transforming a filter costs about as much as using it on three tiles.
  constexpr double kFilterCost = 3;
  const auto& axes = shape.window.axes;
  const auto suits = [&](const WindowAxis& axis) {
    return axis.kernel == axes[0].kernel && axis.stride == 1 && axis.dilation <= axis.output;
  };
  if (shape.groups != 1 || shape.window.rank != 2 || (axes[0].kernel != 3 && axes[0].kernel != 5) ||
      !suits(axes[0]) || !suits(axes[1])) {
    return kImpossible;
  }
  const double inputs = Real(shape.group_inputs);
  const double outputs = Real(RoundUp(shape.group_outputs, kLanes));
  const double tiles = Real(shape.batch, TilesAlong(axes[0]), TilesAlong(axes[1]));
  return kGrid *
         ((tiles + kFilterCost) * inputs * outputs + kTransformCost * tiles * (inputs + outputs));
}

}  // namespace

constinit const ConvAlgorithm kWinogradConv{
    [](const ConvShape& shape) { return Layout(shape).end * sizeof(float); },
    [](const ConvShape& shape, const ConvOperands& operands) { Convolver(shape, operands).Run(); },
    Cost};

}  // namespace sanderling
