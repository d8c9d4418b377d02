// Winograd's minimal filtering, as in Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks" (2016). A tile of inputs and the kernel are each evaluated at a grid of points, where
// convolution is one matrix product for each point, and the outputs are interpolated from those.
#include <algorithm>
#include <array>

#include "kernels/conv.h"
#include "kernels/gemm.h"
#include "kernels/simd.h"
#include "kernels/unroll.h"
#include "kernels/winograd_transforms.h"
#include "kernels/work_blocks.h"

namespace sanderling {
namespace {

// The transformed inputs and products of a block take about this much of the second-level cache.
constexpr size_t kBlockBytes = size_t{384} * 1024;

// The weights are read once for each block, which costs little if it has this many tiles.
constexpr size_t kMinBlockTiles = 36;

// Blocks are cut at multiples of this, which the heights of a product's tiles divide.
constexpr size_t kTileMultiple = 6;

// Where a tile is in the output.
struct TilePlace {
  size_t image;
  int y;
  int x;
};

// A block's scratch memory holds, for each point, a matrix of tiles by input channels, and then for
// each point one of tiles by output channels.
struct Blocks {
  Blocks(const ConvShape& shape, int tile)
      : tile(tile),
        points(static_cast<size_t>(tile + 2) * (tile + 2)),
        across(CeilDivide(shape.window.axes[1].output, tile)),
        down(CeilDivide(shape.window.axes[0].output, tile)),
        tiles(shape.batch * down * across),
        inputs(RoundUp(shape.group_inputs, kLanes)),
        outputs(RoundUp(shape.group_outputs, kLanes)) {
    const size_t fitting = kBlockBytes / sizeof(float) / points / (inputs + outputs);
    count = std::max<size_t>(tiles / std::max(fitting, kMinBlockTiles), 1);
    size = RoundUp(CeilDivide(tiles, count), kTileMultiple);
    count = CeilDivide(tiles, size);
    // An odd number of cache lines between points spreads them over the cache's sets.
    input_step = WholeLines(CheckedBytes({size, inputs, sizeof(float)})) | kLineFloats;
    output_step = WholeLines(CheckedBytes({size, outputs, sizeof(float)})) | kLineFloats;
    area_floats = WholeLines(CheckedBytes({points, input_step + output_step, sizeof(float)}));
  }

  TilePlace Place(size_t index) const {
    return {index / across / down, static_cast<int>(index / across % down) * tile,
            static_cast<int>(index % across) * tile};
  }

  int tile;
  size_t points;
  size_t across;
  size_t down;
  size_t tiles;
  size_t inputs;  // Channels, in whole vectors.
  size_t outputs;
  size_t count;
  size_t size;  // In tiles.
  size_t input_step;
  size_t output_step;
  size_t area_floats;
};

// Copies the inputs of a tile that overlaps the padding, `step` apart and with zeros for the
// padding.
void GatherTile(const ConvShape& shape, const float* image, size_t top, size_t left, size_t size,
                float* to, size_t step) {
  const size_t channels = shape.group_inputs;
  const size_t height = shape.window.axes[0].input;
  const size_t width = shape.window.axes[1].input;
  for (size_t y = top; y != top + size; ++y) {
    for (size_t x = left; x != left + size; ++x, to += step) {
      const bool inside = y < height && x < width;
      const float* from = inside ? image + (y * width + x) * channels : image;
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < channels; i += kLanes)
        Store4(inside ? Load4(from + i) : Splat(0), to + i);
    }
  }
}

template <class Tiles>
void TransformInput(const ConvShape& shape, const float* input, TilePlace place, float* to,
                    size_t point_step) {
  constexpr size_t kPoints = Tiles::kPoints;
  const size_t channels = shape.group_inputs;
  const size_t height = shape.window.axes[0].input;
  const size_t width = shape.window.axes[1].input;
  // Unsigned, so that the padding at either end is past the size.
  const size_t top = shape.window.axes[0].Start(place.y);
  const size_t left = shape.window.axes[1].Start(place.x);
  const float* image = input + place.image * height * width * channels;
  Square from{to, kPoints * point_step, point_step};
  if (top < height && top + kPoints <= height && left < width && left + kPoints <= width) {
    from = {image + (top * width + left) * channels, width * channels, channels};
  } else {
    GatherTile(shape, image, top, left, kPoints, to, point_step);
  }
  const typename Tiles::Input transform;
  for (size_t channel = 0; channel < channels; channel += kLanes, from.data += kLanes) {
    StoreSquare<kPoints, kPoints>(transform, from, to + channel, point_step);
  }
}

template <class Tiles>
void TransformOutput(const ConvShape& shape, const ConvOperands& operands, TilePlace place,
                     const float* products, size_t point_step) {
  const size_t channels = shape.group_outputs;
  const size_t height = shape.window.axes[0].output;
  const size_t width = shape.window.axes[1].output;
  const size_t rows = height - place.y;
  const size_t columns = width - place.x;
  float* corner = operands.output + ((place.image * height + place.y) * width + place.x) * channels;
  const typename Tiles::Output transform;
  const F32x4 min = Splat(operands.epilogue.min);
  const F32x4 max = Splat(operands.epilogue.max);
  const auto finish = [&](size_t channel, bool whole) SANDERLING_INLINE_LAMBDA {
    const F32x4 bias = operands.bias != nullptr ? Load4(operands.bias + channel) : Splat(0);
    TransformSquare<Tiles::kPoints, Tiles::kOutputs>(
        transform, {products + channel, Tiles::kPoints * point_step, point_step},
        [&](size_t y, size_t x, F32x4 value) SANDERLING_INLINE_LAMBDA {
          if (!whole && (y >= rows || x >= columns)) return;
          StoreFirst(ClampKeepingNan(value + bias, min, max),
                     corner + (y * width + x) * channels + channel,
                     whole ? kLanes : channels - channel);
        });
  };
  size_t channel = 0;
  if (std::min(rows, columns) >= Tiles::kOutputs) {
    for (; channel + kLanes <= channels; channel += kLanes) finish(channel, true);
  }
  for (; channel < channels; channel += kLanes) finish(channel, false);
}

// Applies the steps to `count` tiles side by side.
void FinishTiles(const ConvShape& shape, const ConvOperands& operands, TilePlace place, int tile,
                 size_t count) {
  const size_t channels = shape.group_outputs;
  const size_t height = shape.window.axes[0].output;
  const size_t width = shape.window.axes[1].output;
  for (size_t y = place.y; y < std::min<size_t>(place.y + tile, height); ++y) {
    const size_t pixel = (place.image * height + y) * width + place.x;
    ApplySteps(operands.epilogue, {operands.output + pixel * channels, channels, pixel, 0,
                                   std::min(count * tile, width - place.x), channels});
  }
}

template <class Tiles>
size_t PackedBytes(const ConvShape& shape) {
  return CheckedBytes({Tiles::kPoints * Tiles::kPoints, shape.group_inputs,
                       PackedSize(1, shape.group_outputs), sizeof(float)});
}

// One packed matrix for each point.
template <class Tiles>
void Pack(const ConvShape& shape, const float* weights, float* packed) {
  constexpr size_t kTaps = 9;
  const size_t inputs = shape.group_inputs;
  const size_t outputs = shape.group_outputs;
  const size_t point_step = PackedSize(inputs, outputs);
  const typename Tiles::Kernel transform;
  for (size_t n = 0; n < outputs; n += kPanelColumns) {
    for (size_t k = 0; k < inputs; ++k) {
      std::array<float, kTaps * kPanelColumns> kernels{};
      PackStridedPanel(weights + (n * inputs + k) * kTaps, 1, inputs * kTaps, kTaps, outputs - n,
                       kernels.data());
      for (size_t lane = 0; lane < kPanelColumns; lane += kLanes) {
        StoreSquare<3, Tiles::kPoints>(transform,
                                       {&kernels[lane], 3 * kPanelColumns, kPanelColumns},
                                       packed + n * inputs + k * kPanelColumns + lane, point_step);
      }
    }
  }
}

template <class Tiles>
size_t ScratchBytes(const ConvShape& shape) {
  const Blocks blocks(shape, Tiles::kOutputs);
  return CheckedBytes({BlockAreas(blocks.count), blocks.area_floats, sizeof(float)});
}

template <class Tiles>
void RunBlock(const ConvShape& shape, const ConvOperands& operands, const Blocks& blocks,
              size_t first, float* inputs) {
  // Transforming a value and moving it twice costs about this many multiply-adds.
  constexpr size_t kTransformCost = 8;
  const size_t count = std::min(blocks.size, blocks.tiles - first);
  const size_t depth = shape.group_inputs;
  float* products = inputs + blocks.points * blocks.input_step;

  ParallelFor(count, kTransformCost * blocks.points * depth, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) {
      TransformInput<Tiles>(shape, operands.input, blocks.Place(first + i),
                            inputs + i * blocks.inputs, blocks.input_step);
    }
  });
  const size_t point_cost = ItemCost({count, depth, blocks.outputs});
  ParallelFor(blocks.points, point_cost, [&](size_t begin, size_t end, size_t) {
    for (size_t point = begin; point < end; ++point) {
      Multiply(
          {.rows = count,
           .depth = depth,
           .columns = blocks.outputs,
           .a = inputs + point * blocks.input_step,
           .a_stride = blocks.inputs,
           .b = Panels::Packed(operands.weights + point * PackedSize(depth, blocks.outputs), depth),
           .c = products + point * blocks.output_step,
           .c_stride = blocks.outputs});
    }
  });
  const size_t tile_cost = kTransformCost * blocks.points * blocks.outputs;
  ParallelFor(count, tile_cost, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin, finished = begin; i < end; ++i) {
      TransformOutput<Tiles>(shape, operands, blocks.Place(first + i),
                             products + i * blocks.outputs, blocks.output_step);
      if (operands.epilogue.step_count == 0) continue;
      if (i + 1 < end && (first + i + 1) % blocks.across != 0) continue;
      FinishTiles(shape, operands, blocks.Place(first + finished), blocks.tile, i + 1 - finished);
      finished = i + 1;
    }
  });
}

template <class Tiles>
void Run(const ConvShape& shape, const ConvOperands& operands) {
  const Blocks blocks(shape, Tiles::kOutputs);
  const size_t cost = ItemCost({blocks.size, blocks.points, blocks.inputs, blocks.outputs});
  ForEachBlock(blocks.count, cost, [&](size_t block, size_t area) {
    RunBlock<Tiles>(shape, operands, blocks, block * blocks.size,
                    operands.scratch + area * blocks.area_floats);
  });
}

template <class Tiles>
constexpr ConvAlgorithm Winograd(const char* name) {
  return {name, PackedBytes<Tiles>, Pack<Tiles>, ScratchBytes<Tiles>, Run<Tiles>};
}

}  // namespace

constinit const ConvAlgorithm kWinograd2Conv = Winograd<SmallTiles>("winograd2");
constinit const ConvAlgorithm kWinograd4Conv = Winograd<LargeTiles>("winograd4");

}  // namespace sanderling
