// Winograd's minimal filtering, as in Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks" (2016). A tile of inputs and the kernel are each evaluated at a grid of points, where
// convolution is one matrix product for each point, and the outputs are interpolated from those.
#include <algorithm>
#include <array>
#include <numbers>

#include "kernels/conv.h"
#include "kernels/gemm.h"
#include "kernels/simd.h"
#include "kernels/unroll.h"
#include "kernels/work_blocks.h"

namespace sanderling {
namespace {

// Two outputs from four products, at the points 0, 1, -1 and infinity.
struct SmallTiles {
  static constexpr size_t kOutputs = 2;
  static constexpr size_t kPoints = 4;

  static HWY_INLINE void Kernel(const F32x4 (&g)[3], F32x4 (&u)[kPoints]) {
    u[0] = g[0];
    u[1] = (g[0] + g[2] + g[1]) * Splat(0.5F);
    u[2] = (g[0] + g[2] - g[1]) * Splat(0.5F);
    u[3] = g[2];
  }
  static HWY_INLINE void Input(const F32x4 (&d)[kPoints], F32x4 (&v)[kPoints]) {
    v[0] = d[0] - d[2];
    v[1] = d[2] + d[1];
    v[2] = d[2] - d[1];
    v[3] = d[3] - d[1];
  }
  static HWY_INLINE void Output(const F32x4 (&m)[kPoints], F32x4 (&y)[kOutputs]) {
    y[0] = m[0] + m[1] + m[2];
    y[1] = m[1] - m[2] + m[3];
  }
};

// Four outputs from six products, at 0, ±1/√2, ±√2 and infinity. Points that are each other's
// reciprocals keep the coefficients near 1, and the rounding errors below those of the usual ±1,
// ±2.
struct LargeTiles {
  static constexpr size_t kOutputs = 4;
  static constexpr size_t kPoints = 6;
  static constexpr float kFar = std::numbers::sqrt2_v<float>;
  static constexpr float kNear = kFar / 2;

  // The kernel's value at a point, over the product of that point's distances from the others.
  static HWY_INLINE void Kernel(const F32x4 (&g)[3], F32x4 (&u)[kPoints]) {
    const F32x4 near = MultiplyAdd(g[2], Splat(0.5F), g[0]);
    const F32x4 far = MultiplyAdd(g[2], Splat(2), g[0]);
    u[0] = g[0];
    u[1] = MultiplyAdd(g[1], Splat(kNear), near) * Splat(-2.0F / 3);
    u[2] = MultiplySubtract(g[1], Splat(kNear), near) * Splat(-2.0F / 3);
    u[3] = MultiplyAdd(g[1], Splat(kFar), far) * Splat(1.0F / 6);
    u[4] = MultiplySubtract(g[1], Splat(kFar), far) * Splat(1.0F / 6);
    u[5] = g[2];
  }
  static HWY_INLINE void Input(const F32x4 (&d)[kPoints], F32x4 (&v)[kPoints]) {
    const F32x4 near_even = d[4] - (d[2] + d[2]);
    const F32x4 near_odd = d[3] - (d[1] + d[1]);
    const F32x4 far_even = MultiplySubtract(d[2], Splat(0.5F), d[4]);
    const F32x4 far_odd = MultiplySubtract(d[1], Splat(0.5F), d[3]);
    v[0] = MultiplySubtract(d[2], Splat(2.5F), d[0] + d[4]);
    v[1] = MultiplyAdd(near_odd, Splat(kNear), near_even);
    v[2] = MultiplySubtract(near_odd, Splat(kNear), near_even);
    v[3] = MultiplyAdd(far_odd, Splat(kFar), far_even);
    v[4] = MultiplySubtract(far_odd, Splat(kFar), far_even);
    v[5] = MultiplySubtract(d[3], Splat(2.5F), d[1] + d[5]);
  }
  static HWY_INLINE void Output(const F32x4 (&m)[kPoints], F32x4 (&y)[kOutputs]) {
    const F32x4 near_even = m[1] + m[2];
    const F32x4 near_odd = (m[1] - m[2]) * Splat(kNear);
    const F32x4 far_even = m[3] + m[4];
    const F32x4 far_odd = (m[3] - m[4]) * Splat(kFar);
    y[0] = m[0] + near_even + far_even;
    y[1] = near_odd + far_odd;
    y[2] = MultiplyAdd(near_even, Splat(0.5F), far_even + far_even);
    y[3] = MultiplyAdd(near_odd, Splat(0.5F), far_odd + far_odd + m[5]);
  }
};

// Applies `kTransform` along both axes of the square that `load(y, x)` gives, and calls
// `store(y, x, vector)` in row-major order. A square does not fit the registers, so the loops are
// left rolled and the half-way values wait in memory.
template <size_t kIn, size_t kOut, auto kTransform, class Load, class Store>
HWY_INLINE void TransformSquare(const Load& load, const Store& store) {
  F32x4 half_way[kOut][kIn];
  F32x4 in[kIn];
  F32x4 out[kOut];
#pragma clang loop unroll(disable)
  for (size_t x = 0; x < kIn; ++x) {
    Unroll<kIn>([&](auto y) { in[y] = load(y, x); });
    kTransform(in, out);
    Unroll<kOut>([&](auto y) { half_way[y][x] = out[y]; });
  }
#pragma clang loop unroll(disable)
  for (size_t y = 0; y < kOut; ++y) {
    kTransform(half_way[y], out);
    Unroll<kOut>([&](auto x) { store(y, x, out[x]); });
  }
}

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
    zero_floats = RoundUp(std::max(inputs, outputs), kLineFloats);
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
  size_t zero_floats;  // Before the areas; they stand for the padding and for a missing bias.
};

template <class Tiles>
void TransformInput(const ConvShape& shape, const ConvOperands& operands, TilePlace place,
                    float* to, size_t point_step) {
  constexpr size_t kPoints = Tiles::kPoints;
  const WindowAxis& vertical = shape.window.axes[0];
  const WindowAxis& horizontal = shape.window.axes[1];
  const size_t channels = shape.group_inputs;
  const size_t height = vertical.input;
  const size_t width = horizontal.input;
  const float* image = operands.input + place.image * height * width * channels;
  const float* pixels[kPoints][kPoints];
  for (size_t i = 0; i < kPoints; ++i) {
    for (size_t j = 0; j < kPoints; ++j) {
      // Unsigned, so that the padding at either end is past the size.
      const size_t y = vertical.Start(place.y) + i;
      const size_t x = horizontal.Start(place.x) + j;
      pixels[i][j] =
          y < height && x < width ? image + (y * width + x) * channels : operands.scratch;
    }
  }
  for (size_t channel = 0; channel < channels; channel += kLanes) {
    float* point = to + channel;
    TransformSquare<kPoints, kPoints, Tiles::Input>(
        [&](size_t y, size_t x) { return Load4(pixels[y][x] + channel); },
        [&](size_t, size_t, F32x4 value) {
          Store4(value, point);
          point += point_step;
          SANDERLING_OPAQUE(point);
        });
  }
}

template <class Tiles>
void TransformOutput(const ConvShape& shape, const ConvOperands& operands, TilePlace place,
                     const float* from, size_t point_step) {
  const size_t channels = shape.group_outputs;
  const size_t height = shape.window.axes[0].output;
  const size_t width = shape.window.axes[1].output;
  const size_t rows = height - place.y;
  const size_t columns = width - place.x;
  float* corner = operands.output + ((place.image * height + place.y) * width + place.x) * channels;
  const float* biases = operands.bias != nullptr ? operands.bias : operands.scratch;
  const F32x4 min = Splat(operands.epilogue.min);
  const F32x4 max = Splat(operands.epilogue.max);
  for (size_t channel = 0; channel < channels; channel += kLanes) {
    const F32x4 bias = Load4(biases + channel);
    const float* point = from + channel;
    const auto transform = [&](bool whole) SANDERLING_INLINE_LAMBDA {
      TransformSquare<Tiles::kPoints, Tiles::kOutputs, Tiles::Output>(
          [&](size_t y, size_t x) { return Load4(point + (y * Tiles::kPoints + x) * point_step); },
          [&](size_t y, size_t x, F32x4 value) SANDERLING_INLINE_LAMBDA {
            if (!whole && (y >= rows || x >= columns)) return;
            StoreFirst(ClampKeepingNan(value + bias, min, max),
                       corner + (y * width + x) * channels + channel,
                       whole ? kLanes : channels - channel);
          });
    };
    std::min(rows, columns) >= Tiles::kOutputs&& channel + kLanes <= channels ? transform(true)
                                                                              : transform(false);
  }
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
  for (size_t n = 0; n < outputs; n += kPanelColumns) {
    for (size_t k = 0; k < inputs; ++k) {
      std::array<float, kTaps * kPanelColumns> kernels{};
      PackStridedPanel(weights + (n * inputs + k) * kTaps, 1, inputs * kTaps, kTaps, outputs - n,
                       kernels.data());
      for (size_t lane = 0; lane < kPanelColumns; lane += kLanes) {
        float* to = packed + n * inputs + k * kPanelColumns + lane;
        TransformSquare<3, Tiles::kPoints, Tiles::Kernel>(
            [&](size_t y, size_t x) { return Load4(&kernels[(y * 3 + x) * kPanelColumns + lane]); },
            [&](size_t y, size_t x, F32x4 value) {
              Store4(value, to + (y * Tiles::kPoints + x) * point_step);
            });
      }
    }
  }
}

template <class Tiles>
size_t ScratchBytes(const ConvShape& shape) {
  const Blocks blocks(shape, Tiles::kOutputs);
  const uint64_t areas = BlockAreas(blocks.count);
  return CheckedBytes({blocks.zero_floats + areas * blocks.area_floats, sizeof(float)});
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
      TransformInput<Tiles>(shape, operands, blocks.Place(first + i), inputs + i * blocks.inputs,
                            blocks.input_step);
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
  std::fill_n(operands.scratch, blocks.zero_floats, 0.0F);
  const size_t cost = ItemCost({blocks.size, blocks.points, blocks.inputs, blocks.outputs});
  ForEachBlock(blocks.count, cost, [&](size_t block, size_t area) {
    RunBlock<Tiles>(shape, operands, blocks, block * blocks.size,
                    operands.scratch + blocks.zero_floats + area * blocks.area_floats);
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
