#include "ops/reduction/cumulative.h"

#include "kernels/reduction/reduce.h"

namespace sanderling {

namespace {

const char* NameOf(Accumulation how) {
  if (how.logarithmic) return "LogCumSumExp";
  return how.multiplies ? "CumProd" : "CumSum";
}

}  // namespace

Cumulative::Cumulative(Accumulation how)
    : Op(NameOf(how), {.parameters = InputSet(1)}), how_(how) {}

Facts Cumulative::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  Require(SelectFold(Fold::kSum, x.type()) != nullptr, "it does not take {}", x.type());
  Require(MayEqual(in[1].count(), 1), "the axis must be one number");
  if (x.has_rank() && in[1].constant() != nullptr)
    ResolveAxis(in[1].constant()->IntAt(0), x.rank());
  return {x.Like()};
}

Kernel Cumulative::Prepare(const Inputs& in, const Facts& out) const {
  const size_t axis = ResolveAxis(in[1].constant()->IntAt(0), in[0].rank());
  return Kernel([how = how_, view = AxisView::Of(in[0].shape(), axis, axis + 1)](const Call& call) {
           Accumulate(how, call.input(0).type(), view, call.in(0), call.out());
         })
      .InPlace();
}

Cost Cumulative::Count(const Inputs& in, const Facts& out) const { return {in[0].count()}; }

}  // namespace sanderling
