#include "ops/products/determinant.h"

#include <algorithm>
#include <cstddef>

#include "base/checked.h"
#include "kernels/products/determinant.h"

namespace sanderling {

Determinant::Determinant() : Op("Determinant") {}

Facts Determinant::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  if (!x.has_rank()) return {x.Like()};
  Require(x.rank() >= 2 && MayEqual(x.dim(-1), x.dim(-2)), "the last two axes must form a square");
  return {Fact(x.type(), Dims(x.dims().begin(), x.dims().end() - 2))};
}

Kernel Determinant::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const size_t size = in[0].shape().back();
  return Kernel([size](const Call& call) {
           const auto* matrix = call.in<double>(0);
           for (double& determinant : call.output(0).span<double>()) {
             std::copy_n(matrix, size * size, call.scratch<double>());
             determinant = DeterminantInPlace(call.scratch<double>(), size);
             matrix += size * size;
           }
         })
      .WithScratch(CheckedBytes({size, size, sizeof(double)}));
}

}  // namespace sanderling
