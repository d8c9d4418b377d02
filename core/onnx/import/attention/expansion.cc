#include "onnx/import/attention/expansion.h"

#include <cmath>

#include "onnx/import/attention/parts.h"
#include "ops/elementwise/cast.h"
#include "ops/movement/concat.h"
#include "ops/movement/pad.h"
#include "ops/movement/views.h"
#include "ops/operands.h"
#include "ops/shapes/shape_queries.h"

namespace sanderling {

Wire Expansion::Sum(Wire a, Wire b) const {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  return Do(BinaryKind::kAdd, a, b);
}

Wire Expansion::Choose(Wire condition, Wire a, Wire b) const {
  return builder_.Add<Where>({condition, a, b});
}

Wire Expansion::Number(int64_t value) const { return builder_.Constant(Ints{value}); }

Wire Expansion::SizeOf(Wire x, int64_t axis) const { return SizeOfAxis(builder_, x, axis); }

Wire Expansion::RankOf(Wire x) const { return SizeOf(SizesOf(builder_, x), 0); }

Wire Expansion::Integers(Wire x) const {
  return Reshaped(builder_, CastTo(builder_, x, ElementType::kInt64), Ints{-1});
}

Wire Expansion::PerEntry(Wire x) const { return Unsqueezed(builder_, x, {1, 2, 3}); }

Wire Expansion::Fitted(Wire x, Wire length) const {
  const Wire lack = Do(BinaryKind::kSub, length, SizeOf(x, -1));
  if (ScalarOf(lack->fact, "a length") == 0) return x;
  return builder_.Add<Pad>({x, Concatenated(builder_, {Number(0), lack}), nullptr, Number(-1)});
}

Wire Expansion::BiasUnless(Wire allowed, float fill) const {
  return Choose(allowed, builder_.Constant(Tensor::Scalar(0.0f)),
                builder_.Constant(Tensor::Scalar(fill)));
}

Wire Expansion::Attend(Wires operands, AttentionOptions options) const {
  Wire& query = operands[0];
  RequireGroups(query, operands[1]);
  const Dim size = Ranked(query->fact, 4, "the query").dim(3);
  if (node_.Float("scale", 0) != 0) {
    options.scale = node_.Float("scale");
  } else if (size.is_integer()) {
    options.scale = 1 / std::sqrt(static_cast<float>(size.value()));
  } else {
    query = ScaledQuery(builder_, query, std::nullopt);
  }
  return builder_.Add<Attention>(operands, options);
}

}  // namespace sanderling
