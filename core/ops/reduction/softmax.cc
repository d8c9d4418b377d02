#include "ops/reduction/softmax.h"

#include <cstring>

#include "base/checked.h"
#include "kernels/reduction/selection.h"
#include "kernels/reduction/softmax.h"
#include "ops/float_operands.h"
#include "ops/movement/transpose.h"

namespace sanderling {
namespace {

const char* NameOf(SoftmaxKind kind) {
  if (kind == SoftmaxKind::kHardmax) return "Hardmax";
  return kind == SoftmaxKind::kLogSoftmax ? "LogSoftmax" : "Softmax";
}

void MarkLargest(const AxisView& view, const Call& call) {
  const Tensor& y = call.output(0);
  auto* positions = call.scratch<int64_t>();
  FindExtremes({}, y.type(), view, call.in(0), positions);
  std::memset(y.data(), 0, y.byte_size());
  for (size_t line = 0; line < view.lines(); ++line) {
    const size_t at = view.Start(line) + static_cast<size_t>(positions[line]) * view.inner;
    if (y.type() == ElementType::kFloat32) {
      y.data<float>()[at] = 1;
    } else {
      y.data<double>()[at] = 1;
    }
  }
}

}  // namespace

Softmax::Softmax(SoftmaxKind kind, int64_t axis, bool flattens)
    : Op(NameOf(kind), {.aligned = InputSet(0), .sums = true}),
      kind_(kind),
      axis_(axis),
      flattens_(flattens) {}

Facts Softmax::Infer(const Inputs& in) const {
  RequireWideFloat(in[0]);
  if (in[0].has_rank()) ResolveAxis(axis_, in[0].rank());
  return {in[0].Like()};
}

Kernel Softmax::Prepare(const Inputs& in, const Facts& out) const {
  const Shape shape = in[0].shape();
  const size_t axis = ResolveAxis(axis_, shape.size());
  const AxisView view = AxisView::Of(shape, axis, flattens_ ? shape.size() : axis + 1);
  if (kind_ == SoftmaxKind::kHardmax) {
    return Kernel([view](const Call& call) { MarkLargest(view, call); })
        .WithScratch(CheckedBytes({view.lines(), sizeof(int64_t)}));
  }
  const ExpNormalization kind =
      kind_ == SoftmaxKind::kSoftmax ? ExpNormalization::kSoftmax : ExpNormalization::kLogSoftmax;
  return Kernel([view, kind](const Call& call) {
           if (call.input(0).type() == ElementType::kFloat32) {
             NormalizeExponentials(kind, view, call.in<float>(0), call.out<float>());
           } else {
             NormalizeExponentials(kind, view, call.in<double>(0), call.out<double>());
           }
         })
      .InPlace();
}

Cost Softmax::Count(const Inputs& in, const Facts& out) const {
  return {in[0].count(), kind_ == SoftmaxKind::kSoftmax ? in[0].count() : 0};
}

std::optional<Commuted> Softmax::Commute(const Inputs& /*in*/, const Shape& permutation) const {
  const int64_t axis = AxisBefore(permutation, axis_);
  if (flattens_ && axis != permutation.back()) return std::nullopt;
  return Commuted{MakeOp<Softmax>(kind_, axis)};
}

}  // namespace sanderling
