// Pieces from which attention operators are expanded. Heads are [batch, heads, steps, size].
#ifndef SANDERLING_ONNX_IMPORT_ATTENTION_PARTS_H_
#define SANDERLING_ONNX_IMPORT_ATTENTION_PARTS_H_

#include <cstdint>
#include <optional>

#include "graph/builder.h"

namespace sanderling {

// From [batch, steps, heads * size] to [batch, steps, heads, size].
Wire Unpacked(Builder& builder, Wire x, int64_t heads);
Wire Unpacked(Builder& builder, Wire x, Wire heads);

// For an `x` whose rank only a run tells: heads, or `packed` of them as [batch, steps, heads *
// size]. The first gives [batch, heads, steps, 1, size] or [batch, 1, steps, heads, size], the
// other heads.
Wire AroundSteps(Builder& builder, Wire x, Wire packed);
Wire AsHeads(Builder& builder, Wire x, Wire packed);

// From [batch, steps, heads * size] to heads, and back.
Wire SplitHeads(Builder& builder, Wire x, int64_t heads);
Wire JoinHeads(Builder& builder, Wire x);

// Fails unless the heads of `a` may divide among those of `b`. Gives whether each surely has its
// own.
bool RequireGroups(Wire a, Wire b);

// The product of each head of `a` with the head of `b` that its group shares.
Wire GroupedProduct(Builder& builder, Wire a, Wire b);

// The queries times `scale`, which by default is one over the root of their size.
Wire ScaledQuery(Builder& builder, Wire query, std::optional<float> scale);

// Those times the keys.
Wire AttentionScores(Builder& builder, Wire query, Wire key, std::optional<float> scale);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_IMPORT_ATTENTION_PARTS_H_
