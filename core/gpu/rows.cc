#include "gpu/rows.h"

#include <algorithm>

#include "gpu/shader.h"
#include "ops/shapes/shape_queries.h"
#include "ops/shapes/size_formulas.h"

namespace sanderling::gpu {
namespace {

constexpr Row kView{.price = [](const Node&) { return Price{.cost = 0}; },
                    .read = [](Term& term, int width) { return term[0].At(width); }};

constexpr Rows (*kFamilies[])() = {ElementwiseRows, MovementRows,    ProductRows,
                                   ReductionRows,   IntegerRows,     IndexingRows,
                                   VisionRows,      AttentionRows,   BlockWeightRows,
                                   CacheRows,       ContractionRows, LinearAttentionRows};

bool IsPointwise(const Row& row, size_t input) {
  return input < 32 && (row.pointwise >> input) % 2;
}

// Counted from the back, from 1 on.
Dim SizeFromBack(const Fact& fact, size_t axis) {
  return axis > fact.rank() ? 1 : fact.dims()[fact.rank() - axis];
}

}  // namespace

const Row* RowOf(const Op& op) {
  if (op.is_view()) return &kView;
  for (const auto family : kFamilies) {
    for (const Row& row : family()) {
      if (*row.op == typeid(op)) return &row;
    }
  }
  return nullptr;
}

bool ReadsSameIndex(const Op& op, const Inputs& in, size_t input, const Fact& out) {
  if (op.is_view()) return input == 0;
  const Row& row = *RowOf(op);
  if (!IsPointwise(row, input)) return false;
  for (size_t axis = 1; axis <= out.rank(); ++axis) {
    const Dim size = SizeFromBack(in[input], axis);
    if (size == SizeFromBack(out, axis) || !MayEqual(size, 1)) continue;
    for (size_t other = 0; other < in.size(); ++other) {
      const bool is_other = IsPointwise(row, other) && &in[other] != &in[input];
      if (is_other && SizeFromBack(in[other], axis) != 1) return false;
    }
  }
  return true;
}

bool ReadsOnlySizes(const Node& node) {
  return node.As<ShapeOf>() != nullptr || node.As<Size>() != nullptr ||
         node.As<SizeFormulas>() != nullptr;
}

Kernel ShaderOnlyOp::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  Fail(ErrorCode::kInternal, "{} has no kernel on the CPU", name());
}

}  // namespace sanderling::gpu
