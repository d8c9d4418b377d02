#include "support/drawing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sanderling {

double Magnitude(const Expression& x) {
  double largest = 0;
  for (const double value : NumbersOf(x.value())) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

std::vector<Drawn> Drawing::SomeOutputs() {
  std::vector<Drawn> outputs;
  for (size_t i = Below(3); i > 0; --i) outputs.push_back(AnyValue());
  outputs.push_back(values_.back());
  return outputs;
}

Expression Drawing::SizeLike(const Expression& x, int64_t axis) {
  const int64_t size = x.value().shape()[axis];
  if (Chance(4)) return Int64s({size});
  const Expression source = Chance(4) ? AnyValue().expression : x;
  const Shape& shape = source.value().shape();
  if (source.term() != x.term()) axis = std::ranges::find(shape, size) - shape.begin();
  return Operator("Gather", {Operator("Shape", {source}), Int64s({axis})});
}

Expression Drawing::ComputedTarget(const Expression& x) {
  Expressions sizes;
  for (size_t axis = 0; axis < x.value().rank(); ++axis) {
    const Expression size = SizeLike(x, static_cast<int64_t>(axis));
    if (!sizes.empty() && Chance(3)) {
      sizes.back() = sizes.back() * size;
    } else {
      sizes.push_back(size);
    }
  }
  if (sizes.empty() || Chance(3)) sizes.insert(sizes.begin() + Below(sizes.size()), Int64s({1}));
  if (Chance(4)) std::swap(sizes.front(), sizes.back());
  if (Chance(3)) {
    const Expression special = Int64s({Between(-1, 0)});
    sizes[Below(sizes.size())] = special;
  }
  return Operator("Concat", sizes, {{"axis", 0}});
}

Expression Drawing::Move(const Expression& x, MoveKind kind) {
  const size_t rank = x.value().rank();
  const int64_t axis = static_cast<int64_t>(Below(rank)) - (Chance(3) ? rank : 0);
  switch (kind) {
    case kReshaping:
      return Operator("Reshape", {x, ComputedTarget(x)}, {{"allowzero", Chance(4) ? 1 : 0}});
    case kSqueezing:
      if (Chance(4)) return Operator("Flatten", {x}, {{"axis", axis}});
      return Operator(OneOf({"Squeeze", "Unsqueeze"}), {x, Int64s({axis})});
    case kTransposing: {
      if (rank == 0 || Chance(4)) return Operator("Transpose", {x});
      Ints permutation(rank);
      std::iota(permutation.begin(), permutation.end(), 0);
      for (size_t i = 1; i < rank; ++i) std::swap(permutation[i], permutation[Below(i + 1)]);
      return Operator("Transpose", {x}, {{"perm", permutation}});
    }
    case kSlicing: {
      const int64_t step = OneOf({1, 1, 1, 2, -1, -2});
      const int64_t start = step > 0 ? OneOf({0, 0, 1, -2, -9}) : OneOf({-1, 2, 9});
      const int64_t end =
          step > 0 ? OneOf<int64_t>({INT64_MAX, 9, 3, -1}) : OneOf<int64_t>({INT64_MIN, -9, 0});
      return Operator("Slice", {x, Int64s({start}), Int64s({end}), Int64s({axis}), Int64s({step})});
    }
    case kPadding: {
      const Ints amounts = {OneOf({0, 0, 1, 2, -1}), OneOf({0, 0, 1, -1})};
      const Expression fill = Number(x.type(), OneOf({0.0, 0.0, 0.0, -0.0, 3.0}));
      return Operator("Pad", {x, Int64s(amounts), fill, Int64s({axis})},
                      {{"mode", OneOf({"constant", "constant", "constant", "edge"})}});
    }
    case kExpanding:
      if (Chance(2)) return Operator("Expand", {x, Operator("Shape", {AnyValue().expression})});
      return Operator("Expand", {x, Int64s({Between(1, 2), Between(1, 3)})});
    case kJoining: {
      Expressions parts(1 + Below(2), x);
      Shape shape = x.value().shape();
      shape[ResolveAxis(axis, rank)] = Between(0, 1);
      if (Chance(2)) parts.insert(parts.begin(), Tensor::Zeros(x.type(), shape));
      return Operator("Concat", parts, {{"axis", axis}});
    }
    default:
      return Operator(OneOf({"Abs", "Neg", "Relu"}), {x});
  }
}

}  // namespace sanderling
