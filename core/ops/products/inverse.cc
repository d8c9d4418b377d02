#include "ops/products/inverse.h"

#include <algorithm>
#include <cstddef>

#include "base/checked.h"
#include "kernels/products/inverse.h"

namespace sanderling {

MatrixInverse::MatrixInverse() : Op("MatrixInverse") {}

Facts MatrixInverse::Infer(const Inputs& in) const {
  const Fact& x = in[0];
  Require(!x.has_rank() || (x.rank() >= 2 && MayEqual(x.dim(-1), x.dim(-2))),
          "the last two axes must form a square");
  return {x.Like()};
}

Kernel MatrixInverse::Prepare(const Inputs& in, const Facts& /*out*/) const {
  const size_t size = in[0].shape().back();
  return Kernel([size](const Call& call) {
           for (size_t start = 0; start < call.input(0).count(); start += size * size) {
             std::copy_n(call.in<double>(0) + start, size * size, call.scratch<double>());
             InvertMatrix(call.scratch<double>(), call.out<double>() + start, size);
           }
         })
      .WithScratch(CheckedBytes({size, size, sizeof(double)}));
}

}  // namespace sanderling
