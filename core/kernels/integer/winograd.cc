// The filter transform G has entries of 1/2, so 2G is used along each axis, and the results are
// divided by 4 at the end. Zero points are subtracted in the transforms. Filters are transformed
// during the run, a panel at a time, so that the stored weights stay 8-bit.
//
// Here a tile is 2×2 outputs, and a point is one of the 4×4 positions of the transformed domain.
#include "kernels/integer/winograd.h"

#include <algorithm>
#include <array>

#include "kernels/integer/sums.h"
#include "kernels/products/work_blocks.h"

namespace sanderling {
namespace {

constexpr size_t kTaps = 3;
constexpr size_t kSide = 2;
constexpr size_t kPoints = kSide + kTaps - 1;
constexpr size_t kGrid = kPoints * kPoints;

// The channels that one vector of int16 holds.
constexpr size_t kChunk = kByteLanes / 2;
// How many tiles the micro-kernel accumulates at once. Their transformed inputs are laid out as
// [point, chunk, tile].
constexpr size_t kGroup = 4;

// With fewer input channels or tiles, the transforms cost more than the multiplications saved.
constexpr size_t kMinInputs = 16;
constexpr size_t kMinTiles = 2 * kGroup;
// The largest possible result must fit int32 before its division by 4.
constexpr size_t kMaxInputs = INT32_MAX / (4 * kTaps * kTaps * UINT8_MAX * UINT8_MAX);

// The transformed inputs of a block should stay in L2. But each block transforms the filters again,
// at about the cost of two tiles, so it needs enough tiles to amortise that.
constexpr size_t kBlockBytes = size_t{128} * 1024;
constexpr size_t kMinBlockTiles = 48;

using Line = std::array<I16x8, kPoints>;

// The input transform along one axis, Bᵀ d.
HWY_INLINE Line InputLine(I16x8 a, I16x8 b, I16x8 c, I16x8 d) {
  return {a - c, b + c, c - b, b - d};
}

// The filter transform along one axis, 2G g.
HWY_INLINE Line FilterLine(I16x8 a, I16x8 b, I16x8 c) {
  return {a + a, a + c + b, a + c - b, c + c};
}

// Stores a 4×4 grid of points in row-major order, `point_bytes` apart. `across(y)` gives row `y`.
template <class Across>
HWY_INLINE void StorePoints(const Across& across, uint8_t* to, size_t point_bytes) {
  Unroll<kPoints>([&](auto y) SANDERLING_INLINE_LAMBDA {
    const Line line = across(y);
    Unroll<kPoints>([&](auto x) SANDERLING_INLINE_LAMBDA {
      SANDERLING_OPAQUE(to);
      StoreBytes(hn::BitCast(kU8, line[x]), to);
      to += point_bytes;
    });
  });
}

struct Layout {
  explicit Layout(const IntegerShape& shape)
      : across(CeilDivide<size_t>(shape.window.axes[1].output, kSide)),
        down(CeilDivide<size_t>(shape.window.axes[0].output, kSide)),
        tiles(shape.batch * down * across),
        tile_bytes(kGrid * shape.group_inputs * sizeof(int16_t)),
        filter_bytes(tile_bytes * kPanelColumns) {
    const size_t wanted = std::max(kBlockBytes / tile_bytes, kMinBlockTiles);
    block_tiles = RoundUp(CeilDivide(tiles, std::max<size_t>(tiles / wanted, 1)), kGroup);
    blocks = CeilDivide(tiles, block_tiles);
  }

  size_t across;
  size_t down;
  size_t tiles;
  size_t tile_bytes;
  size_t filter_bytes;  // The transformed filters of one panel.
  size_t block_tiles;
  size_t blocks;
};

// The top-left output pixel of a tile.
struct Place {
  size_t image;
  size_t y;
  size_t x;
};

// The accumulators of kGroup tiles and one panel, at each of the 16 points.
using Products = Sums<kGroup>[kGrid];

// The 16 independent GEMMs over the input channels, one for each point.
HWY_NOINLINE void Multiply(const uint8_t* inputs, const uint8_t* filters, size_t chunks,
                           Products& products) {
#pragma clang loop unroll(disable)
  for (Sums<kGroup>& point : products) {
    Sums<kGroup> sums;
    Unroll<2 * kGroup>([&](auto i) { sums[i / 2][i % 2] = hn::Zero(kI32); });
    const uint8_t* end = inputs + chunks * kGroup * kByteLanes;
#pragma clang loop unroll(disable)
    do {
      Unroll<kChunk / 2>([&](auto pair) SANDERLING_INLINE_LAMBDA {
        SANDERLING_OPAQUE(inputs);
        SANDERLING_OPAQUE(filters);
        const auto load = [&](size_t half) SANDERLING_INLINE_LAMBDA {
          return hn::BitCast(kI16, LoadBytes(filters + (2 * pair + half) * kByteLanes));
        };
        const I16x8 weights[] = {load(0), load(1)};
        Unroll<kGroup>([&](auto tile) SANDERLING_INLINE_LAMBDA {
          const I16x8 input =
              hn::BitCast(kI16, SplatWord(inputs + tile * kByteLanes + pair * sizeof(uint32_t)));
          Unroll<2>([&](auto half) SANDERLING_INLINE_LAMBDA {
            sums[tile][half] += hn::WidenMulPairwiseAdd(kI32, input, weights[half]);
            SANDERLING_PIN(sums[tile][half]);
          });
        });
      });
      inputs += kGroup * kByteLanes;
      filters += kChunk * kByteLanes;
    } while (inputs != end);
    Unroll<2 * kGroup>([&](auto i) { point[i / 2][i % 2] = sums[i / 2][i % 2]; });
  }
}

class Convolver {
 public:
  Convolver(const IntegerShape& shape, const IntegerProductOperands& operands,
            const IntegerBlock& all, std::byte* scratch)
      : shape_(shape),
        vertical_(shape.window.axes[0]),
        horizontal_(shape.window.axes[1]),
        operands_(operands),
        all_(all),
        layout_(shape),
        scratch_(reinterpret_cast<uint8_t*>(scratch)) {
    padding_.fill(operands.input_zero);
  }

  void Run() const {
    const size_t cost =
        ItemCost({layout_.block_tiles, kGrid, shape_.group_inputs, shape_.group_outputs});
    ForEachBlock(layout_.blocks, cost, [&](size_t block, size_t area) { RunBlock(block, area); });
    if (operands_.epilogue.step_count == 0) return;
    const size_t width = horizontal_.output;
    const size_t channels = shape_.group_outputs;
    ParallelFor(shape_.batch * vertical_.output, ItemCost({width, channels, 8}),
                [&](size_t begin, size_t end, size_t) {
                  for (size_t pixel = begin * width; pixel < end * width; pixel += width) {
                    float* line = static_cast<float*>(operands_.output) + pixel * channels;
                    ApplySteps(operands_.epilogue, {line, channels, pixel, 0, width, channels});
                  }
                });
  }

 private:
  Place PlaceOf(size_t tile) const {
    const size_t row = tile / layout_.across;
    return {row / layout_.down, row % layout_.down * kSide, tile % layout_.across * kSide};
  }

  void Advance(Place& place) const {
    place.x += kSide;
    if (place.x >= horizontal_.output) place = {place.image, place.y + kSide, 0};
    if (place.y >= vertical_.output) place = {place.image + 1, 0, 0};
  }

  void RunBlock(size_t block, size_t area) const {
    const size_t first = block * layout_.block_tiles;
    const size_t tiles = std::min(layout_.block_tiles, layout_.tiles - first);
    const size_t group_bytes = kGroup * layout_.tile_bytes;
    uint8_t* inputs = scratch_ + ThreadCount() * layout_.filter_bytes +
                      area * layout_.block_tiles * layout_.tile_bytes;
    ParallelFor(CeilDivide(tiles, kGroup), 2 * group_bytes, [&](size_t begin, size_t end, size_t) {
      Place place = PlaceOf(first + begin * kGroup);
      for (size_t i = begin * kGroup; i < std::min(end * kGroup, tiles); ++i, Advance(place)) {
        TransformInput(place, inputs + i / kGroup * group_bytes + i % kGroup * kByteLanes);
      }
    });
    const size_t panels = CeilDivide(shape_.group_outputs, kPanelColumns);
    const size_t cost = ItemCost({tiles, kGrid, shape_.group_inputs, kPanelColumns});
    ParallelFor(panels, cost, [&](size_t panel, size_t end, size_t thread) {
      uint8_t* filters = scratch_ + thread * layout_.filter_bytes;
      Products products;
      for (; panel < end; ++panel) {
        TransformFilters(panel, filters);
        Place place = PlaceOf(first);
        for (size_t i = 0; i < tiles; ++i, Advance(place)) {
          if (i % kGroup == 0) {
            Multiply(inputs + i * layout_.tile_bytes, filters, shape_.group_inputs / kChunk,
                     products);
          }
          FinishTile(products, i % kGroup, place, panel);
        }
      }
    });
  }

  void TransformInput(Place place, uint8_t* to) const {
    const size_t channels = shape_.group_inputs;
    const size_t height = vertical_.input;
    const size_t width = horizontal_.input;
    const uint8_t* pixels[kPoints][kPoints];
    for (size_t i = 0; i < kGrid; ++i) {
      // Negative coordinates wrap around, so one comparison finds the padding on either side.
      const size_t y = place.y + i / kPoints - vertical_.pad_begin;
      const size_t x = place.x + i % kPoints - horizontal_.pad_begin;
      pixels[i / kPoints][i % kPoints] =
          y < height && x < width
              ? operands_.input + ((place.image * height + y) * width + x) * channels
              : padding_.data();
    }
    const uint8_t flip = FlipOf(operands_.input_is_signed);
    const U8x16 flips = hn::Set(kU8, flip);
    // The zero point cancels in every point but (1, 1), which is a sum of four inputs.
    const I16x8 zeros = hn::Set(kI16, static_cast<int16_t>(4 * (operands_.input_zero ^ flip)));
    for (size_t channel = 0; channel < channels; channel += kChunk, to += kGroup * kByteLanes) {
      std::array<Line, kPoints> columns;
      Unroll<kPoints>([&](auto x) SANDERLING_INLINE_LAMBDA {
        const auto load = [&](size_t y) SANDERLING_INLINE_LAMBDA {
          return hn::PromoteLowerTo(kI16, hn::Xor(LoadBytes(pixels[y][x] + channel), flips));
        };
        columns[x] = InputLine(load(0), load(1), load(2), load(3));
      });
      const auto across = [&](size_t y) SANDERLING_INLINE_LAMBDA {
        Line line = InputLine(columns[0][y], columns[1][y], columns[2][y], columns[3][y]);
        if (y == 1) line[1] -= zeros;
        return line;
      };
      StorePoints(across, to, kGroup * channels * sizeof(int16_t));
    }
  }

  // Transforms one panel, from int8 [tap, channel pair, column, 2] to int16 [point, channel pair,
  // column, 2].
  void TransformFilters(size_t panel, uint8_t* to) const {
    const size_t tap_bytes = shape_.group_inputs * kPanelColumns;
    const uint8_t* from = all_.panels + panel * all_.panel_bytes;
    const int32_t* zeros = all_.terms[panel].weight_zeros;
    for (size_t i = 0; i < tap_bytes / kChunk; ++i, from += kChunk, to += kByteLanes) {
      const I16x8 zero = hn::DupEven(hn::BitCast(kI16, LoadWords(zeros + i % 2 * kLanes)));
      std::array<Line, kTaps> columns;
      Unroll<kTaps>([&](auto x) SANDERLING_INLINE_LAMBDA {
        const auto load = [&](size_t y) SANDERLING_INLINE_LAMBDA {
          return LoadWidened(from + (y * kTaps + x) * tap_bytes) - zero;
        };
        columns[x] = FilterLine(load(0), load(1), load(2));
      });
      const auto across = [&](size_t y) SANDERLING_INLINE_LAMBDA {
        return FilterLine(columns[0][y], columns[1][y], columns[2][y]);
      };
      StorePoints(across, to, tap_bytes * sizeof(int16_t));
    }
  }

  // The output transform, Aᵀ m A, and the output stage of one tile.
  HWY_INLINE void FinishTile(const Products& products, size_t tile, Place place,
                             size_t panel) const {
    const PanelTerms& terms = all_.terms[panel];
    Sums<kSide> lines[kSide];
    Unroll<2>([&](auto half) SANDERLING_INLINE_LAMBDA {
      I32x4 columns[kSide][kPoints];
      Unroll<kPoints>([&](auto x) SANDERLING_INLINE_LAMBDA {
        const auto at = [&](size_t y) SANDERLING_INLINE_LAMBDA {
          return products[y * kPoints + x][tile][half];
        };
        columns[0][x] = at(0) + at(1) + at(2);
        columns[1][x] = at(1) - at(2) - at(3);
      });
      const I32x4 start = LoadWords(terms.starts + half * kLanes);
      Unroll<kSide>([&](auto y) SANDERLING_INLINE_LAMBDA {
        const auto& [a, b, c, d] = columns[y];
        lines[y][0][half] = hn::ShiftRight<2>(a + b + c) + start;
        lines[y][1][half] = hn::ShiftRight<2>(b - c - d) + start;
      });
    });

    const size_t width = ByteWidth(all_.type);
    const size_t column = panel * kPanelColumns;
    const size_t columns = std::min(shape_.group_outputs - column, kPanelColumns);
    const size_t pixels = std::min(horizontal_.output - place.x, kSide);
    const bool fits = columns == kPanelColumns && pixels == kSide;
    const size_t pixel_bytes = all_.output_row_bytes;
    const size_t line = place.image * vertical_.output + place.y;
    uint8_t* to =
        all_.output + (line * horizontal_.output + place.x) * pixel_bytes + column * width;
    Overhang overhang;
    Unroll<kSide>([&](auto y) SANDERLING_INLINE_LAMBDA {
      if (place.y + y >= vertical_.output) return;
      Finish(all_, terms, lines[y], fits ? to : overhang.data,
             fits ? pixel_bytes : Overhang::kRowBytes);
      if (!fits) overhang.CopyOut(pixels, columns * width, to, pixel_bytes);
      to += horizontal_.output * pixel_bytes;
    });
  }

  const IntegerShape& shape_;
  const WindowAxis& vertical_;
  const WindowAxis& horizontal_;
  const IntegerProductOperands& operands_;
  const IntegerBlock& all_;
  Layout layout_;
  // The transformed filters of each thread, followed by the transformed inputs of each block in
  // flight.
  uint8_t* scratch_;
  std::array<uint8_t, kMaxInputs + kByteLanes> padding_;
};

}  // namespace

bool SuitsIntegerWinograd(const IntegerShape& shape) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == kTaps && axis.stride == 1 && axis.dilation == 1;
  };
  const size_t inputs = shape.group_inputs;
  return shape.groups == 1 && shape.window.rank == 2 && suits(shape.window.axes[0]) &&
         suits(shape.window.axes[1]) && inputs % kChunk == 0 && inputs >= kMinInputs &&
         inputs <= kMaxInputs;
}

bool IntegerWinogradPays(const IntegerShape& shape) {
  return shape.form == DotForm::kPairs && SuitsIntegerWinograd(shape) &&
         Layout(shape).tiles >= kMinTiles;
}

size_t IntegerWinogradScratchBytes(const IntegerShape& shape) {
  const Layout layout(shape);
  return ThreadCount() * layout.filter_bytes +
         BlockAreas(layout.blocks) * layout.block_tiles * layout.tile_bytes;
}

void ConvolveByWinograd(const IntegerShape& shape, const IntegerProductOperands& operands,
                        const IntegerBlock& all, std::byte* scratch) {
  Convolver(shape, operands, all, scratch).Run();
}

}  // namespace sanderling
