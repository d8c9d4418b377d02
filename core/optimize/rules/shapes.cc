// Arithmetic on shapes, and the operators that only change a shape.
#include <algorithm>
#include <optional>

#include "ops/movement/views.h"
#include "ops/shapes/size_formulas.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

constexpr Capture x{0};
constexpr Capture target{1};

// A computed size that turns out to be 0 copies a size of the data, which no fact foresees.
bool HasForeseenSizes(Wire view) {
  const auto* reshape = view->MadeBy<Reshape>();
  return reshape == nullptr || reshape->allow_zero() || IsConstant(view->producer->input(1));
}

Pattern AnyView(Pattern data) { return MadeBy(&Op::is_view, {data}).If(HasForeseenSizes); }

// `data` reshaped to `sizes`, which may hold a -1, by a constant target; or null if none would do
// the same in every run.
Wire ReshapedByConstant(Builder& builder, Wire data, const Dims& sizes) {
  if (!data->fact.has_rank()) return nullptr;
  const Dims& dims = data->fact.dims();
  Ints constant;
  size_t left_over = 0;
  bool may_be_empty = false;
  for (const Dim size : sizes) {
    const size_t axis = constant.size();
    if (size.is_integer() && size.value() != 0) {
      constant.push_back(size.value());
    } else if (axis < dims.size() && size == dims[axis]) {
      constant.push_back(0);
      may_be_empty = true;
    } else {
      constant.push_back(-1);
      ++left_over;
    }
  }
  // A -1 has no value beside a size of 0, and would hide that the sizes do not fit the data.
  if (left_over > 0 && (may_be_empty || std::ranges::count(constant, -1) > 1 ||
                        Product(sizes) != data->fact.count())) {
    return nullptr;
  }
  return Reshaped(builder, data, constant);
}

Wire ConstantTarget(Match& m) {
  std::optional<Dims> sizes = m[target]->fact.contents();
  const Fact& data = m[x]->fact;
  if (IsConstant(m[target]) || !sizes || !data.has_rank()) return Decline();
  for (size_t axis = 0; axis < std::min(sizes->size(), data.rank()); ++axis) {
    if ((*sizes)[axis] == 0 && !m.op<Reshape>().allow_zero()) (*sizes)[axis] = data.dims()[axis];
  }
  return ReshapedByConstant(m, m[x], *sizes);
}

// A Reshape fails on data that does not fit it, so it may go only where the counts are equal.
Wire OneView(Match& m) {
  const Fact& result = m.root()->fact;
  if (!result.has_rank() || result.count() != m[x]->fact.count()) return Decline();
  return ReshapedByConstant(m, m[x], result.dims());
}

void FromInputSizes(const Graph& graph, const Node& node, Patch& patch) {
  if (node.As<SizeFormulas>() != nullptr) return;
  for (const Wire output : node.outputs) {
    if (output->uses.empty() || output->fact.is_optional()) continue;
    if (const Wire sizes = FromSizesOf(patch, graph.inputs(), output->fact)) {
      patch.Replace(output, sizes);
    }
  }
}

}  // namespace

Rules ShapeRules() {
  return {
      {"shape-arithmetic", Exactness::kExact, FromInputSizes},
      {"needless-reshape", Exactness::kExact, AnyView(x),
       [](Match& m) { return SameShape(m[x]->fact, m.root()->fact) ? m[x] : Decline(); }},
      {"constant-reshape", Exactness::kExact, MadeBy<Reshape>(x, target), ConstantTarget},
      {"chained-reshapes", Exactness::kExact, AnyView(AnyView(x).Shared()), OneView},
  };
}

}  // namespace sanderling
