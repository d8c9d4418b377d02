#include "ops/shapes/shape_queries.h"

#include <algorithm>

#include "ops/reduction/reduce.h"

namespace sanderling {

ShapeOf::ShapeOf(int64_t start, int64_t end) : Op("Shape"), start_(start), end_(end) {}

Facts ShapeOf::Infer(const Inputs& in) const {
  if (!in[0].has_rank()) return {Fact::OfRank(ElementType::kInt64, 1)};
  const Dims& dims = in[0].dims();
  const auto clamp = [rank = int64_t{std::ssize(dims)}](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamp(start_);
  const int64_t end = std::max(start, clamp(end_));
  return {Fact::WithContents(ElementType::kInt64, {end - start},
                             Dims(dims.begin() + start, dims.begin() + end))};
}

// Of a concrete input, Infer has made a constant.
Kernel ShapeOf::Prepare(const Inputs& in, const Facts& out) const { return {}; }

Size::Size() : Op("Size") {}

Facts Size::Infer(const Inputs& in) const {
  return {Fact::WithContents(ElementType::kInt64, {}, {in[0].count()})};
}

// Of a concrete input, Infer has made a constant.
Kernel Size::Prepare(const Inputs& in, const Facts& out) const { return {}; }

Wire SizesOf(Builder& builder, Wire x, int64_t start, int64_t end) {
  return builder.Add<ShapeOf>({x}, start, end);
}

Wire SizeOfAxis(Builder& builder, Wire x, int64_t axis) {
  return SizesOf(builder, x, axis, axis == -1 || axis == INT64_MAX ? INT64_MAX : axis + 1);
}

Wire ProductOf(Builder& builder, Wire sizes) {
  return ReduceAlong(builder, ReduceKind::kProduct, sizes, {0});
}

}  // namespace sanderling
