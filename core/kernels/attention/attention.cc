#include "kernels/attention/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/checked.h"
#include "base/thread_pool.h"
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

// The scratch memory: packed keys and values for each group of heads, then each thread's scores.
struct Workspace {
  explicit Workspace(const AttentionShape& shape)
      : is_packed(shape.queries >= kMinQueriesToPack),
        head_group(shape.key.head_group == shape.value.head_group ? shape.key.head_group : 1),
        groups(is_packed ? shape.heads / head_group : 0),
        score_stride(RoundUp(shape.keys, 4 * kLanes) + kLanes),
        key_floats(uint64_t{RoundUp(shape.keys, kPanelColumns)} * shape.features),
        group_floats(key_floats +
                     uint64_t{RoundUp(shape.value_features, kPanelColumns)} * shape.keys) {}

  bool is_packed;
  size_t head_group;
  size_t groups;
  size_t score_stride;
  uint64_t key_floats;
  uint64_t group_floats;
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

size_t VisibleKeys(const AttentionShape& shape, size_t query) {
  if (shape.causality == Causality::kNone) return shape.keys;
  const size_t hidden = shape.causality == Causality::kFromEnd
                            ? shape.queries - 1 - query
                            : shape.keys - std::min(shape.keys, query + 1);
  return shape.keys - std::min(shape.keys, hidden);
}

void PackGroup(const AttentionShape& shape, const AttentionData& data, const Workspace& space,
               size_t group) {
  const size_t batch = group / space.groups;
  const size_t head = group % space.groups * space.head_group;
  const float* key = data.key + shape.key.Offset(batch, head);
  float* packed = data.scratch + group * space.group_floats;
  if (shape.key.column_stride == 1) {
    PackTransposedPanels(key, shape.key.row_stride, shape.features, shape.keys, packed);
  } else {
    PackPanels(key, shape.key.column_stride, shape.features, shape.keys, packed);
  }
  PackPanels(data.value + shape.value.Offset(batch, head), shape.value.row_stride, shape.keys,
             shape.value_features, packed + space.key_floats);
}

void AttendBlock(const AttentionShape& shape, const AttentionData& data, const Workspace& space,
                 size_t batch, size_t head, size_t first, float* scores) {
  const size_t rows = std::min(kBlockRows, shape.queries - first);
  const size_t keys = VisibleKeys(shape, first + rows - 1);
  const float* query =
      data.query + shape.query.Offset(batch, head) + first * shape.query.row_stride;
  const float* key = data.key + shape.key.Offset(batch, head);
  float* output = data.output + shape.output.Offset(batch, head) + first * shape.output.row_stride;
  Panels key_panels = Panels::InPlace(key, shape.key.column_stride);
  Panels value_panels =
      Panels::InPlace(data.value + shape.value.Offset(batch, head), shape.value.row_stride);
  if (space.is_packed) {
    const float* packed =
        data.scratch + (batch * space.groups + head / space.head_group) * space.group_floats;
    key_panels = Panels::Packed(packed, shape.features);
    value_panels = Panels::Packed(packed + space.key_floats, shape.keys);
  }

  if (space.is_packed || shape.key.column_stride != 1) {
    Multiply({rows, shape.features, keys, query, shape.query.row_stride, key_panels, scores,
              space.score_stride});
  } else {
    for (size_t row = 0; row < rows; ++row) {
      DotRows(query + row * shape.query.row_stride, key, shape.key.row_stride, shape.features, keys,
              scores + row * space.score_stride);
    }
  }

  // The division by the sum waits for the output, which has fewer columns.
  float factors[kBlockRows];
  for (size_t row = 0; row < rows; ++row) {
    float* weights = scores + row * space.score_stride;
    const float* mask = data.mask;
    if (mask != nullptr)
      mask += shape.mask.Offset(batch, head) + (first + row) * shape.mask.row_stride;
    size_t visible = VisibleKeys(shape, first + row);
    float sum = 1;
    if (visible > 0) {
      const float max = ScaleAndMask(weights, visible, shape.scale, mask, shape.mask.column_stride);
      sum = ExpRow(weights, weights, visible, max);
    }
    if (shape.nan_as_zero && std::isnan(sum)) {
      sum = 1;
      visible = 0;
    }
    if (visible < keys) std::fill(weights + visible, weights + keys, 0.0f);
    factors[row] = 1 / sum;
  }

  Multiply({rows, keys, shape.value_features, scores, space.score_stride, value_panels, output,
            shape.output.row_stride});
  for (size_t row = 0; row < rows; ++row) {
    ScaleRow(output + row * shape.output.row_stride, shape.value_features, factors[row]);
  }
}

}  // namespace

size_t AttentionScratchBytes(const AttentionShape& shape) {
  const Workspace space(shape);
  return CheckedBytes(
      {uint64_t{CheckedBytes({shape.batch, space.groups, space.group_floats, sizeof(float)})} +
       CheckedBytes({ThreadCount(), kBlockRows, space.score_stride, sizeof(float)})});
}

void Attend(const AttentionShape& shape, const AttentionData& data) {
  const Workspace space(shape);
  const size_t groups = shape.batch * space.groups;
  const size_t width = shape.features + shape.value_features;
  ParallelFor(groups, ItemCost({shape.keys, width, 4}), [&](size_t begin, size_t end, size_t) {
    for (size_t group = begin; group < end; ++group) PackGroup(shape, data, space, group);
  });

  const size_t blocks = CeilDivide(shape.queries, kBlockRows);
  const size_t cost =
      ItemCost({std::clamp(shape.queries, kMinQueriesToPack, kBlockRows), shape.keys, width});
  ParallelFor(
      shape.batch * shape.heads * blocks, cost, [&](size_t begin, size_t end, size_t thread) {
        float* scores =
            data.scratch + groups * space.group_floats + thread * kBlockRows * space.score_stride;
        for (size_t item = begin; item < end; ++item) {
          const size_t matrix = item / blocks;
          AttendBlock(shape, data, space, matrix / shape.heads, matrix % shape.heads,
                      item % blocks * kBlockRows, scores);
        }
      });
}

}  // namespace sanderling
