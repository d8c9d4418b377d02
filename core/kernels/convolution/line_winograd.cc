// Winograd's minimal filtering along one axis, for a kernel of any length.
//
// A stride is folded into the channels, which leaves a shorter kernel at stride 1. A long kernel is
// cut into pieces as long as a tile's outputs, so piece `j` of tile `t` reads the inputs of tile
// `t + j`, and each input is transformed once. At each point, the pieces and the taps of the other
// axis are then the depth of one matrix product. Filters are transformed anew for each block.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/convolution/conv.h"
#include "kernels/convolution/line_transforms.h"
#include "kernels/convolution/offset_tables.h"
#include "kernels/products/gemm.h"
#include "kernels/products/work_blocks.h"
#include "kernels/simd/unroll.h"

namespace sanderling {
namespace {

// The outputs of a tile for up to three taps, and for more.
constexpr size_t kLongTile = kMaxLineOutputs;
constexpr size_t kShortTile = kLinePoints + 1 - kMaxLineTaps;

// Transforming a filter costs about as much as using it on four tiles, and so little beside these.
constexpr size_t kFilterCost = 4;
constexpr size_t kBlockTiles = 96;

// Transforming a value and moving it twice costs about this many multiply-adds.
constexpr size_t kTransformCost = 6;

// The transformed filters of a slice of the outputs take half of a small second-level cache, unless
// that leaves too few columns to repay reading the inputs again.
constexpr size_t kSliceFloats = size_t{256} * 1024 / sizeof(float);
constexpr size_t kMinSliceColumns = 64;

// An axis, with the pixels between its positions and the taps between its taps.
struct Axis : WindowAxis {
  size_t input_step = 1;
  size_t output_step = 1;
  size_t tap_step = 1;
};

// A convolution of one or two axes, with the tiles along `index`. A line is one phase of the
// dilation, at one output position of the other axis.
struct Tiling {
  Tiling(const ConvShape& shape, size_t index) {
    const WindowAxis& last = shape.window.last();
    const Axis inner{last};
    const Axis outer{shape.window.rank == 2 ? shape.window.axes[0] : WindowAxis(),
                     static_cast<size_t>(last.input), static_cast<size_t>(last.output),
                     static_cast<size_t>(last.kernel)};
    along = index == 0 ? inner : outer;
    across = index == 0 ? outer : inner;
    const size_t taps = CeilDivide(along.kernel, along.stride);
    is_possible = taps > 1 && along.dilation <= along.output &&
                  (along.stride == 1 || (along.dilation == 1 && index == 0));
    side = taps + kLongTile <= kLinePoints + 1 ? kLongTile : kShortTile;
    pieces = std::max<size_t>(CeilDivide(taps - 1, side), 1);
    points = taps - (pieces - 1) * side + side > kLinePoints ? kLinePoints : kLinePoints - 1;
    tiles = CeilDivide(CeilDivide<size_t>(along.output, along.dilation), side);
    reach = (across.output - 1) * across.stride + across.span();
  }

  double Cost(const ConvShape& shape) const {
    if (!is_possible) return kImpossible;
    const double phases = Real(shape.batch, along.dilation);
    const double rows = phases * Real(across.output, tiles);
    const double channels = Real(along.stride, shape.group_inputs);
    const double outputs = Real(RoundUp(shape.group_outputs, kLanes));
    const double terms = Real(across.kernel, (kLinePoints - 1) * (pieces - 1) + points) * channels;
    const double inputs = phases * Real(reach, tiles + pieces - 1) * (channels + kLanes);
    return (rows + kFilterCost * (1 + rows / kBlockTiles)) * terms * outputs +
           kTransformCost * kLinePoints * (inputs + rows * (outputs + kLanes));
  }

  // The first line of the padded input that `line` reads, with the phases one after another.
  size_t SourceOf(size_t line) const {
    return line / across.output * reach + line % across.output * across.stride;
  }

  Axis along;
  Axis across;
  bool is_possible;
  size_t side;  // The outputs of a tile.
  size_t pieces;
  size_t points;  // Infinity is only needed if the last piece has a tap more than the others.
  size_t tiles;   // In a line.
  size_t reach;   // The lines of the padded input in one phase.
};

Tiling BestTiling(const ConvShape& shape) {
  const Tiling inner(shape, 0);
  const Tiling outer(shape, 1);
  return outer.Cost(shape) < inner.Cost(shape) ? outer : inner;
}

// A block is some tiles of some lines.
struct Layout : Tiling {
  explicit Layout(const ConvShape& shape) : Tiling(BestTiling(shape)) {
    channels = along.stride * shape.group_inputs;
    depth = CheckedBytes({static_cast<size_t>(across.kernel), pieces, channels});
    lines = shape.batch * along.dilation * across.output;
    const auto even_part = [](size_t total, size_t wanted) {
      return CeilDivide(total, std::max<size_t>(total / wanted, 1));
    };
    // Neighbouring blocks both transform the inputs between them, so a block is several windows
    // large each way.
    block_lines = even_part(lines, std::max<size_t>(CeilDivide(kBlockTiles, tiles),
                                                    4 * (across.span() - 1) / across.stride));
    block_tiles = even_part(tiles, std::max(CeilDivide(kBlockTiles, block_lines), 4 * pieces));
    slice_columns =
        RoundUp(even_part(shape.group_outputs,
                          std::max(kSliceFloats / kLinePoints / depth, kMinSliceColumns)),
                kPanelColumns);

    // With room for a vector that starts at the last float.
    line_step = CheckedBytes({block_tiles + pieces - 1, channels}) + kLanes;
    const size_t crossings = CeilDivide<size_t>(block_lines - 1, across.output);
    const uint64_t sources =
        uint64_t{block_lines - 1} * across.stride + uint64_t{crossings + 1} * across.span();
    // An odd number of cache lines between the points spreads them over the cache's sets.
    const auto point_step = [](uint64_t rows, size_t columns) {
      return WholeLines(CheckedBytes({rows, columns, kLinePoints, sizeof(float)}) / kLinePoints) |
             kLineFloats;
    };
    input_step = point_step(sources, line_step);
    filter_step = point_step(depth, slice_columns);
    product_step = point_step(block_lines * block_tiles, slice_columns);
    table_floats = WholeLines(CheckedBytes({2, depth, sizeof(uint32_t)}));
    area_floats = CheckedBytes({kLinePoints * (uint64_t{input_step} + filter_step + product_step) +
                                RoundUp(block_lines * block_tiles, kLineFloats)});
  }

  size_t blocks() const { return CeilDivide(lines, block_lines) * CeilDivide(tiles, block_tiles); }

  size_t channels;  // With the stride folded in.
  size_t depth;
  size_t lines;
  size_t block_lines;
  size_t block_tiles;
  size_t slice_columns;
  // In scratch memory: the tables of the depth, and then for each area the transformed inputs, the
  // filters, the products and the table of the rows.
  size_t line_step;
  size_t input_step;
  size_t filter_step;
  size_t product_step;
  size_t table_floats;
  size_t area_floats;
};

struct Block {
  size_t line;
  size_t lines;
  size_t tile;
  size_t tiles;
};

class Convolver : Layout {
 public:
  Convolver(const ConvShape& shape, const ConvOperands& operands)
      : Layout(shape), shape_(shape), operands_(operands) {}

  void Run() const {
    FillOffsets(0, depth_offsets(0));
    FillOffsets(pieces - 1, depth_offsets(kLinePoints - 1));
    const size_t outputs = shape_.group_outputs;
    const size_t cost = ItemCost({block_lines, block_tiles, points, depth, outputs});
    const size_t per_line = CeilDivide(tiles, block_tiles);
    ForEachBlock(blocks(), cost, [&](size_t index, size_t area) {
      const size_t line = index / per_line * block_lines;
      const size_t tile = index % per_line * block_tiles;
      RunBlock(
          {line, std::min(block_lines, lines - line), tile, std::min(block_tiles, tiles - tile)},
          operands_.scratch + table_floats + area * area_floats);
    });
    ApplyStepsInParallel(operands_.epilogue, operands_.output,
                         shape_.batch * shape_.output_pixels());
  }

 private:
  uint32_t* depth_offsets(size_t point) const {
    return reinterpret_cast<uint32_t*>(operands_.scratch) + (point + 1 < kLinePoints ? 0 : depth);
  }
  size_t DepthAt(size_t point) const { return point + 1 < kLinePoints ? depth : depth / pieces; }

  // For the pieces from `first` on.
  void FillOffsets(size_t first, uint32_t* offsets) const {
    const size_t run = (pieces - first) * channels;
    std::iota(offsets, offsets + run, first * channels);
    RepeatOffsets(offsets, run, across.kernel, across.dilation * line_step);
  }

  void RunBlock(const Block& block, float* inputs) const {
    float* filters = inputs + kLinePoints * input_step;
    float* products = filters + kLinePoints * filter_step;
    auto* row_offsets = reinterpret_cast<uint32_t*>(products + kLinePoints * product_step);
    const size_t first = SourceOf(block.line);
    const size_t sources = SourceOf(block.line + block.lines - 1) + across.span() - first;
    ParallelFor(sources, kTransformCost * kLinePoints * line_step,
                [&](size_t begin, size_t end, size_t) {
                  for (size_t i = begin; i < end; ++i) {
                    TransformLine(first + i, block, inputs + i * line_step);
                  }
                });
    row_offsets[0] = 0;
    RepeatOffsets(row_offsets, 1, block.tiles, channels);
    const size_t rows = RepeatOffsets(row_offsets, block.tiles, block.lines, [&](size_t i) {
      return (SourceOf(block.line + i) - first) * line_step;
    });

    for (size_t column = 0; column < shape_.group_outputs; column += slice_columns) {
      const size_t count = std::min(slice_columns, shape_.group_outputs - column);
      const size_t columns = RoundUp(count, kLanes);
      ParallelFor(CeilDivide(count, kPanelColumns),
                  ItemCost({kFilterCost, kLinePoints, depth, kPanelColumns}),
                  [&](size_t begin, size_t end, size_t) {
                    for (size_t i = begin; i < end; ++i) TransformPanel(column, i, filters);
                  });
      for (size_t point = 0; point < points; ++point) {
        MultiplyInParallel({.rows = rows,
                            .depth = DepthAt(point),
                            .columns = columns,
                            .a = inputs + point * input_step,
                            .b = Panels::Packed(filters + point * filter_step, DepthAt(point)),
                            .c = products + point * product_step,
                            .c_stride = columns,
                            .row_offsets = row_offsets,
                            .depth_offsets = depth_offsets(point)});
      }
      const auto finish = side == kLongTile ? &Convolver::FinishLine<kLongTile>
                                            : &Convolver::FinishLine<kShortTile>;
      ParallelFor(block.lines, kTransformCost * kLinePoints * block.tiles * columns,
                  [&](size_t begin, size_t end, size_t) {
                    for (size_t i = begin; i < end; ++i) {
                      (this->*finish)(block.line + i, block, column, count,
                                      products + i * block.tiles * columns);
                    }
                  });
    }
  }

  // The tiles of one line of the padded input.
  void TransformLine(size_t source, const Block& block, float* to) const {
    const size_t inputs = shape_.group_inputs;
    const size_t phase = source / reach;
    // Unsigned, so that the padding at either end is past the size.
    const size_t position = source % reach - across.pad_begin;
    if (position >= static_cast<size_t>(across.input)) {
      for (size_t point = 0; point < kLinePoints; ++point) {
        std::memset(to + point * input_step, 0, line_step * sizeof(float));
      }
      return;
    }
    const float* line =
        operands_.input +
        (phase / along.dilation * shape_.input_pixels() + position * across.input_step) * inputs;
    const size_t pixel_step = along.input_step * inputs;
    const size_t gap = along.stride * along.dilation;
    const size_t size = along.input;
    const size_t to_step = input_step;
    size_t start = block.tile * side * gap + phase % along.dilation - along.pad_begin;
    for (size_t left = block.tiles + pieces - 1; left > 0; --left) {
      const float* from = to;
      size_t from_step = to_step;
      if (std::max(start, start + (kLinePoints - 1) * gap + along.stride - 1) < size) {
        from = line + start * pixel_step;
        from_step = gap * pixel_step;
      } else {
        CopyPaddedTile(line, start, to);
      }
      for (size_t i = 0; i < channels; i += kLanes) {
        LineValues values;
        const float* input = from + i;
        Unroll<kLinePoints>([&](auto k) {
          if (k > 0) input += from_step;
          SANDERLING_OPAQUE(input);
          values[k] = Load4(input);
        });
        float* output = to + i;
        EvaluateInputs(values, [&](F32x4 value) SANDERLING_INLINE_LAMBDA {
          Store4(value, output);
          output += to_step;
          SANDERLING_OPAQUE(output);
        });
      }
      start += side * gap;
      to += channels;
    }
  }

  // Puts the inputs of a tile that overlaps the padding where its transform will be.
  [[gnu::noinline]] void CopyPaddedTile(const float* line, size_t start, float* to) const {
    const size_t inputs = shape_.group_inputs;
#pragma clang loop unroll(disable)
    for (size_t point = 0; point < kLinePoints; ++point, to += input_step) {
      for (size_t tap = 0; tap < along.stride; ++tap, start += along.dilation) {
        const bool inside = start < static_cast<size_t>(along.input);
        const float* from = inside ? line + start * along.input_step * inputs : line;
#pragma clang loop unroll(disable)
        for (size_t i = 0; i < inputs; i += kLanes) {
          Store4(inside ? Load4(from + i) : Splat(0), to + tap * inputs + i);
        }
      }
    }
  }

  // One panel of the slice that starts at `column`, into a packed matrix for each point.
  void TransformPanel(size_t column, size_t panel, float* filters) const {
    const size_t floats = shape_.group_inputs * kPanelColumns;
    const float* weights =
        operands_.weights + (column / kPanelColumns + panel) * shape_.taps() * floats;
    float* finite = filters + panel * depth * kPanelColumns;
    float* infinite =
        filters + (kLinePoints - 1) * filter_step + panel * depth / pieces * kPanelColumns;
    const size_t stride = along.stride;
    const size_t tap_step = stride * along.tap_step * floats;
    for (size_t run = 0; run < across.kernel * pieces * stride; ++run, finite += floats) {
      const size_t piece = run / stride % pieces;
      const size_t tap = piece * side * stride + run % stride;
      const bool is_last = piece + 1 == pieces;
      const size_t taps = is_last ? CeilDivide(along.kernel - tap, stride) : side;
      const float* from =
          weights + (run / stride / pieces * across.tap_step + tap * along.tap_step) * floats;
      for (size_t i = 0; i < floats; i += kLanes) {
        F32x4 g[kMaxLineTaps];
        Unroll<kMaxLineTaps>(
            [&](auto k) { g[k] = k < taps ? Load4(from + k * tap_step + i) : Splat(0); });
        LineValues values;
        EvaluateFilter(g, values);
        Unroll<kLinePoints - 1>([&](auto k) { Store4(values[k], finite + k * filter_step + i); });
        if (!is_last) continue;
        Store4(side == kShortTile ? g[kMaxLineTaps - 1] : g[kLinePoints - kLongTile], infinite + i);
      }
      if (is_last) infinite += floats;
    }
  }

  // Interpolates `count` channels from `column` on, for the block's tiles of one line.
  template <size_t kSide>
  void FinishLine(size_t line, const Block& block, size_t column, size_t count,
                  const float* products) const {
    const size_t outputs = shape_.group_outputs;
    const size_t phase = line / across.output;
    const size_t pixel = phase / along.dilation * shape_.output_pixels() +
                         line % across.output * across.output_step +
                         phase % along.dilation * along.output_step;
    const size_t length = CeilDivide<size_t>(along.output - phase % along.dilation, along.dilation);
    const size_t step = along.dilation * along.output_step * outputs;
    const size_t from_step = product_step;
    const bool has_infinity = points == kLinePoints;
    const float* bias = operands_.bias;
    const size_t end = std::min((block.tile + block.tiles) * kSide, length);
    for (size_t first = block.tile * kSide; first < end; first += kSide) {
      float* corner = operands_.output + pixel * outputs + first * step + column;
      const auto finish = [&](size_t i, bool whole) SANDERLING_INLINE_LAMBDA {
        LineValues values;
        const float* from = products + i;
        Unroll<kLinePoints>([&](auto k) {
          SANDERLING_OPAQUE(from);
          values[k] = k + 1 < kLinePoints || has_infinity ? Load4(from) : Splat(0);
          from += from_step;
        });
        F32x4 y[kSide];
        Interpolate(values, y);
        const F32x4 shift = bias != nullptr ? Load4(bias + column + i) : Splat(0);
        const F32x4 min = LoadSplat(&operands_.epilogue.min);
        const F32x4 max = LoadSplat(&operands_.epilogue.max);
        Unroll<kSide>([&](auto k) {
          if (!whole && first + k >= end) return;
          StoreFirst(ClampKeepingNan(y[k] + shift, min, max), corner + k * step + i,
                     whole ? kLanes : count - i);
        });
      };
      size_t i = 0;
      if (first + kSide <= end) {
        for (; i + kLanes <= count; i += kLanes) finish(i, true);
      }
      for (; i < count; i += kLanes) finish(i, false);
      products += i;
    }
  }

  const ConvShape& shape_;
  const ConvOperands& operands_;
};

double Cost(const ConvShape& whole) {
  const ConvShape shape = whole.WithoutUnitAxes();
  if (shape.groups != 1 || shape.window.rank > 2 || shape.group_outputs <= kLanes)
    return kImpossible;
  return BestTiling(shape).Cost(shape);
}

size_t ScratchBytes(const ConvShape& shape) {
  const Layout layout(shape.WithoutUnitAxes());
  const uint64_t areas = BlockAreas(layout.blocks());
  return CheckedBytes({layout.table_floats + areas * layout.area_floats, sizeof(float)});
}

void Run(const ConvShape& shape, const ConvOperands& operands) {
  Convolver(shape.WithoutUnitAxes(), operands).Run();
}

}  // namespace

constinit const ConvAlgorithm kLineWinogradConv{ScratchBytes, Run, Cost};

}  // namespace sanderling
