#include "ops/integer/nibbles.h"

#include <cstring>
#include <utility>

#include "tensor/bit_packing.h"

namespace sanderling {

UnpackNibbles::UnpackNibbles(ElementType type)
    : Op("UnpackNibbles", {.dequantizes = true}), type_(type) {}

Facts UnpackNibbles::Infer(const Inputs& in) const {
  if (!in[0].has_rank()) return {Fact::Unranked(type_)};
  Dims dims = in[0].dims();
  dims.back() = 2 * dims.back();
  return {Fact(type_, std::move(dims))};
}

Kernel UnpackNibbles::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [](const Call& call) {
    std::memcpy(call.out(), call.in(0), call.input(0).count());
    UnpackInPlace(call.output(0));
  };
}

}  // namespace sanderling
