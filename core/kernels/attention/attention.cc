#include "kernels/attention/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/checked.h"
#include "base/limits.h"
#include "base/thread_pool.h"
#include "kernels/elementwise/convert.h"
#include "kernels/products/gemm.h"
#include "kernels/reduction/softmax.h"
#include "kernels/simd/simd.h"

namespace sanderling {
namespace {

// A whole number of tiles of either height. With 1,500 keys their scores take 144 KB, which stays
// in the second-level cache beside the keys and the values.
constexpr size_t kBlockRows = 24;

// Packing the keys costs about as much as this many queries lose by reading them in place.
constexpr size_t kMinQueriesToPack = 4;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Keys and values are read, and widened, so many at a time: 16 KB at 128 features.
constexpr size_t kTileKeys = 32;

// Skipped keys are whole panels, and whole turns of ExpRow's loop.
constexpr size_t kSkipStep = 16;

// The scratch memory: packed keys and values for each group of heads, and then for each thread its
// scores and a tile.
struct Workspace {
  explicit Workspace(const AttentionShape& shape)
      : is_narrow(shape.cache_type != ElementType::kFloat32),
        is_packed(shape.queries >= (is_narrow ? 2 : kMinQueriesToPack)),
        head_group(shape.key.head_group == shape.value.head_group ? shape.key.head_group : 1),
        groups(is_packed ? shape.heads / head_group : 0),
        score_stride(RoundUp(shape.keys, 4 * kLanes) + kLanes),
        key_floats(uint64_t{RoundUp(shape.keys, kPanelColumns)} * shape.features),
        group_floats(key_floats +
                     uint64_t{RoundUp(shape.value_features, kPanelColumns)} * shape.keys),
        tile_floats(is_narrow ? uint64_t{kTileKeys} * std::max(shape.features, shape.value_features)
                              : 0),
        thread_floats(tile_floats + uint64_t{kBlockRows} * score_stride) {}

  bool is_narrow;
  bool is_packed;
  size_t head_group;
  size_t groups;
  size_t score_stride;
  uint64_t key_floats;
  uint64_t group_floats;
  uint64_t tile_floats;
  uint64_t thread_floats;
};

// Rows of scores that share their keys: consecutive queries of one head, or one query of
// consecutive heads, which then read their keys only once.
struct Block {
  size_t batch;
  size_t first_head;
  size_t first_query;
  size_t rows;
  bool spans_heads;

  size_t head(size_t row) const { return first_head + (spans_heads ? row : 0); }
  size_t query(size_t row) const { return first_query + (spans_heads ? 0 : row); }
  size_t Offset(const HeadLayout& layout, size_t row = 0) const {
    return layout.Offset(batch, head(row)) + query(row) * layout.row_stride;
  }
  size_t Stride(const HeadLayout& layout) const {
    return spans_heads ? layout.head_stride : layout.row_stride;
  }
};

struct KeyRange {
  size_t begin;
  size_t end;
};

// `row = row * scale + mask`, and its largest number. It may write up to a vector past `count`.
float ScaleAndMask(float* row, size_t count, float scale, const float* mask, size_t mask_step) {
  const F32x4 factor = Splat(scale);
  const F32x4 offset = Splat(mask != nullptr ? *mask : 0);
  const auto score = [&](size_t i, F32x4 added) {
    const F32x4 value = MultiplyAdd(Load4(row + i), factor, added);
    Store4(value, row + i);
    return value;
  };
  F32x4 even = Splat(-kInfinity);
  F32x4 odd = even;
  const auto sweep = [&](auto added) {
    size_t i = 0;
#pragma clang loop unroll(disable)
    for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
      even = PseudoMax(even, score(i, added(i)));
      odd = PseudoMax(odd, score(i + kLanes, added(i + kLanes)));
    }
#pragma clang loop unroll(disable)
    for (; i < count; i += kLanes) {
      const F32x4 last = hn::IfThenElse(hn::FirstN(kF32, count - i), score(i, added(i)), even);
      even = PseudoMax(even, last);
    }
  };
  if (mask != nullptr && mask_step != 0) {
    sweep([&](size_t i) { return Load4(mask + i); });
  } else {
    sweep([&](size_t) { return offset; });
  }
  even = PseudoMax(even, odd);
  even = PseudoMax(even, hn::Shuffle1032(even));
  return hn::GetLane(PseudoMax(even, hn::Shuffle2301(even)));
}

void ScaleRow(float* row, size_t count, float factor) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i += kLanes) {
    StoreFirst(hn::Mul(Load4(row + i), Splat(factor)), row + i, count - i);
  }
}

// What a query may see, short of the mask. Both ends grow with the query.
KeyRange VisibleKeys(const AttentionShape& shape, const int64_t* spans, size_t batch,
                     size_t query) {
  const auto keys = static_cast<int64_t>(shape.keys);
  int64_t place =
      shape.causality == Causality::kFromEnd ? keys - static_cast<int64_t>(shape.queries) : 0;
  int64_t end = keys;
  if (spans != nullptr) {
    place = std::clamp(spans[2 * batch], -kMaxElements, kMaxElements);
    end = std::clamp<int64_t>(spans[2 * batch + 1], 0, keys);
  }
  place += static_cast<int64_t>(query);
  if (shape.causality != Causality::kNone) end = std::clamp<int64_t>(place + 1, 0, end);
  const int64_t begin =
      shape.window < 0 ? 0 : std::clamp<int64_t>(place + 1 - shape.window, 0, end);
  return {static_cast<size_t>(begin), static_cast<size_t>(end)};
}

// What any row of `block` may see.
KeyRange RangeOf(const AttentionShape& shape, const AttentionData& data, const Block& block) {
  const size_t first = VisibleKeys(shape, data.spans, block.batch, block.query(0)).begin;
  const size_t last = VisibleKeys(shape, data.spans, block.batch, block.query(block.rows - 1)).end;
  KeyRange range{first, last};
  if (data.mask != nullptr && shape.mask.column_stride != 0) {
    range = {last, first};
    for (size_t row = 0; row < block.rows; ++row) {
      const float* added = data.mask + block.Offset(shape.mask, row);
      size_t begin = first;
      while (begin < range.begin && added[begin] == -kInfinity) ++begin;
      size_t end = last;
      while (end > range.end && added[end - 1] == -kInfinity) --end;
      range = {begin, end};
    }
    // One masked key is enough to give NaN.
    if (range.begin >= range.end) range = {first, std::min(last, first + 1)};
  }
  return {range.begin / kSkipStep * kSkipStep, range.end};
}

// The keys or the values of one head.
struct Matrix {
  ElementType type;
  const std::byte* data;
  size_t stride;
  size_t width;

  const float* floats() const { return reinterpret_cast<const float*>(data); }

  // Calls `use(rows, stride, first, count)` on float32 runs of rows that cover `range`.
  void ForEachTile(KeyRange range, float* tile,
                   FunctionRef<void(const float*, size_t, size_t, size_t)> use) const {
    if (range.begin == range.end) return use(tile, stride, range.begin, 0);
    for (size_t first = range.begin; first < range.end; first += kTileKeys) {
      const size_t count = std::min(kTileKeys, range.end - first);
      if (type == ElementType::kFloat32) {
        use(floats() + first * stride, stride, first, count);
        continue;
      }
      const size_t run = stride == width ? count : 1;
      for (size_t i = 0; i < count; i += run) {
        ConvertElements(type, data + (first + i) * stride * ByteWidth(type), ElementType::kFloat32,
                        tile + i * width, run * width);
      }
      use(tile, width, first, count);
    }
  }
};

// One call of Attend, as one thread sees it.
class Attender {
 public:
  Attender(const AttentionShape& shape, const AttentionData& data, const Workspace& space,
           size_t thread)
      : shape_(shape),
        data_(data),
        space_(space),
        tile_(Packed(shape.batch, 0) + thread * space.thread_floats),
        scores_(tile_ + space.tile_floats) {}

  void PackGroup(size_t batch, size_t head) const {
    float* keys = Packed(batch, head);
    float* values = keys + space_.key_floats;
    const KeyRange range{0, VisibleKeys(shape_, data_.spans, batch, shape_.queries - 1).end};
    if (shape_.key.column_stride != 1) {
      PackPanels(Keys(batch, head).floats(), shape_.key.column_stride, shape_.features, shape_.keys,
                 keys);
    } else {
      const auto pack = [&](const float* rows, size_t stride, size_t first, size_t count) {
        PackTransposedPanels(rows, stride, shape_.features, count, keys + first * shape_.features);
      };
      Keys(batch, head).ForEachTile(range, tile_, pack);
    }
    const auto pack = [&](const float* rows, size_t stride, size_t first, size_t count) {
      // Some of the rows make only a part of each panel.
      for (size_t n = 0; n < shape_.value_features; n += kPanelColumns) {
        PackPanels(rows + n, stride, count, std::min(kPanelColumns, shape_.value_features - n),
                   values + n * shape_.keys + first * kPanelColumns);
      }
    };
    Values(batch, head).ForEachTile(range, tile_, pack);
  }

  void Attend(const Block& block) const {
    const KeyRange range = RangeOf(shape_, data_, block);
    Score(block, range);
    // The division by the sum waits for the output, which has fewer columns.
    float sums[kBlockRows];
    for (size_t row = 0; row < block.rows; ++row) sums[row] = Exponentiate(block, row, range);
    Mix(block, range);
    for (size_t row = 0; row < block.rows; ++row) {
      ScaleRow(data_.output + block.Offset(shape_.output, row), shape_.value_features,
               1 / sums[row]);
    }
  }

 private:
  float* Packed(size_t batch, size_t head) const {
    return data_.scratch + (batch * space_.groups + head / space_.head_group) * space_.group_floats;
  }

  Matrix Keys(size_t batch, size_t head) const {
    const size_t offset = shape_.key.Offset(batch, head) * ByteWidth(shape_.cache_type);
    return {shape_.cache_type, data_.key + offset, shape_.key.row_stride, shape_.features};
  }

  Matrix Values(size_t batch, size_t head) const {
    const size_t offset = shape_.value.Offset(batch, head) * ByteWidth(shape_.cache_type);
    return {shape_.cache_type, data_.value + offset, shape_.value.row_stride,
            shape_.value_features};
  }

  // A row of scores starts at the first key of `range`.
  void Score(const Block& block, KeyRange range) const {
    const Matrix keys = Keys(block.batch, block.first_head);
    if (space_.is_packed || shape_.key.column_stride != 1) {
      Panels panels = space_.is_packed
                          ? Panels::Packed(Packed(block.batch, block.first_head), shape_.features)
                          : Panels::InPlace(keys.floats(), shape_.key.column_stride);
      panels.data += range.begin / kPanelColumns * panels.panel_step;
      Multiply({block.rows, shape_.features, range.end - range.begin,
                data_.query + block.Offset(shape_.query), block.Stride(shape_.query), panels,
                scores_, space_.score_stride});
    } else {
      keys.ForEachTile(
          range, tile_, [&](const float* rows, size_t stride, size_t first, size_t count) {
            for (size_t row = 0; row < block.rows; ++row) {
              DotRows(data_.query + block.Offset(shape_.query, row), rows, stride, shape_.features,
                      count, scores_ + row * space_.score_stride + (first - range.begin));
            }
          });
    }
    if (shape_.softcap == 0) return;
    const Epilogue cap{.steps = {{{.unary = {UnaryKind::kAffine, shape_.scale / shape_.softcap}},
                                  {.unary = {UnaryKind::kTanh}}}},
                       .step_count = 2};
    ApplySteps(cap, {scores_, space_.score_stride, 0, 0, block.rows, range.end - range.begin});
  }

  // Turns a row of scores into weights, and gives their sum.
  float Exponentiate(const Block& block, size_t row, KeyRange range) const {
    const KeyRange seen = VisibleKeys(shape_, data_.spans, block.batch, block.query(row));
    const size_t first = std::clamp(seen.begin, range.begin, range.end);
    size_t visible = std::clamp(seen.end, first, range.end) - first;
    float* const scores = scores_ + row * space_.score_stride;
    float* const weights = scores + (first - range.begin);
    std::fill(scores, weights, 0.0f);
    const float* mask = data_.mask;
    if (mask != nullptr) mask += block.Offset(shape_.mask, row) + first * shape_.mask.column_stride;
    float sum = 1;
    if (visible > 0) {
      const float scale = shape_.softcap != 0 ? shape_.softcap : shape_.scale;
      float max = ScaleAndMask(weights, visible, scale, mask, shape_.mask.column_stride);
      const float* sink = data_.sinks != nullptr ? data_.sinks + block.head(row) : nullptr;
      if (sink != nullptr) max = std::max(max, *sink);
      sum = ExpRow(weights, weights, visible, max) + (sink != nullptr ? std::exp(*sink - max) : 0);
    }
    if (shape_.nan_as_zero && std::isnan(sum)) {
      sum = 1;
      visible = 0;
    }
    std::fill(weights + visible, scores + (range.end - range.begin), 0.0f);
    return sum;
  }

  void Mix(const Block& block, KeyRange range) const {
    const auto add = [&](Panels values, size_t first, size_t count) {
      Multiply({.rows = block.rows,
                .depth = count,
                .columns = shape_.value_features,
                .a = scores_ + (first - range.begin),
                .a_stride = space_.score_stride,
                .b = values,
                .c = data_.output + block.Offset(shape_.output),
                .c_stride = block.Stride(shape_.output),
                .accumulate = first != range.begin});
    };
    if (space_.is_packed) {
      const float* values = Packed(block.batch, block.first_head) + space_.key_floats;
      return add(Panels::Packed(values + range.begin * kPanelColumns, shape_.keys), range.begin,
                 range.end - range.begin);
    }
    Values(block.batch, block.first_head)
        .ForEachTile(range, tile_,
                     [&](const float* rows, size_t stride, size_t first, size_t count) {
                       add(Panels::InPlace(rows, stride), first, count);
                     });
  }

  const AttentionShape& shape_;
  const AttentionData& data_;
  const Workspace& space_;
  float* tile_;
  float* scores_;
};

}  // namespace

size_t AttentionScratchBytes(const AttentionShape& shape) {
  const Workspace space(shape);
  return CheckedBytes(
      {uint64_t{CheckedBytes({shape.batch, space.groups, space.group_floats, sizeof(float)})} +
       CheckedBytes({ThreadCount(), space.thread_floats, sizeof(float)})});
}

void Attend(const AttentionShape& shape, const AttentionData& data) {
  const Workspace space(shape);
  const size_t width = shape.features + shape.value_features;
  ParallelFor(shape.batch * space.groups, ItemCost({shape.keys, width, 4}),
              [&](size_t begin, size_t end, size_t thread) {
                const Attender attender(shape, data, space, thread);
                for (size_t group = begin; group < end; ++group) {
                  attender.PackGroup(group / space.groups, group % space.groups * space.head_group);
                }
              });

  const bool spans_heads = shape.queries == 1 && shape.query.head_group == 1;
  const size_t heads_at_once = spans_heads ? space.head_group : 1;
  const size_t rows = heads_at_once * shape.queries;
  const size_t matrices = shape.heads / heads_at_once;
  const size_t blocks = CeilDivide(rows, kBlockRows);
  const size_t cost =
      ItemCost({std::clamp(rows, kMinQueriesToPack, kBlockRows), shape.keys, width});
  ParallelFor(shape.batch * matrices * blocks, cost, [&](size_t begin, size_t end, size_t thread) {
    const Attender attender(shape, data, space, thread);
    for (size_t item = begin; item < end; ++item) {
      const size_t head = item / blocks % matrices * heads_at_once;
      const size_t first = item % blocks * kBlockRows;
      attender.Attend({item / blocks / matrices, head + (spans_heads ? first : 0),
                       spans_heads ? 0 : first, std::min(kBlockRows, rows - first), spans_heads});
    }
  });
}

}  // namespace sanderling
