// softmax(scale * Q K' + mask) V in float32, a few rows of scores at a time. Keys at either end
// that no query sees are not read, so a window or a half-empty cache costs what it holds.
#ifndef SANDERLING_KERNELS_ATTENTION_ATTENTION_H_
#define SANDERLING_KERNELS_ATTENTION_ATTENTION_H_

#include <cstddef>
#include <cstdint>

#include "tensor/element_type.h"

namespace sanderling {

// Which keys a query may see. A causal one sees those up to its own position.
enum class Causality : uint8_t {
  kNone,
  kFromStart,  // The first query is at the first key.
  kFromEnd,    // The last query is at the last key.
};

// A matrix for each batch entry and head. A stride is 0 along an axis that is broadcast.
struct HeadLayout {
  size_t batch_stride = 0;
  size_t head_stride = 0;
  size_t row_stride = 0;
  size_t column_stride = 0;
  size_t head_group = 1;  // How many consecutive heads share one matrix.

  size_t Offset(size_t batch, size_t head) const {
    return batch * batch_stride + head / head_group * head_stride;
  }
};

struct AttentionShape {
  size_t batch;
  size_t heads;
  size_t queries;
  size_t keys;
  size_t features;
  size_t value_features;
  // A row is a position, and its columns are adjacent. Only in `key` may its rows be so instead,
  // and only in `mask`, whose columns are the keys, may they be broadcast.
  HeadLayout query, key, value, mask, output;
  float scale;
  Causality causality;
  bool nan_as_zero;  // Whether a row whose softmax is NaN, as when all is masked, gives zeros.
  float softcap;     // Unless it is 0, tanh bends the scaled scores to stay within it.
  // Of the key and the value. Other than float32, their columns must be adjacent.
  ElementType cache_type;
  // With spans: unless it is negative, a query sees only so many keys, up to its own.
  int64_t window;
};

struct AttentionData {
  const float* query;
  const std::byte* key;
  const std::byte* value;
  const float* mask;   // May be null.
  const float* sinks;  // For each head, a score that takes its share and has no value. May be null.
  // For each batch entry, where its first query is among the keys and how many keys it has. May be
  // null. With them, any causality counts from there.
  const int64_t* spans;
  float* output;
  float* scratch;
};

size_t AttentionScratchBytes(const AttentionShape& shape);

void Attend(const AttentionShape& shape, const AttentionData& data);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ATTENTION_ATTENTION_H_
