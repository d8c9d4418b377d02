#ifndef SANDERLING_OPS_PRODUCTS_EINSUM_H_
#define SANDERLING_OPS_PRODUCTS_EINSUM_H_

#include <string_view>

#include "graph/builder.h"

namespace sanderling {

// NumPy's einsum of 32-bit or 64-bit numbers, as transpositions, sums and products that take the
// operands from left to right.
Wire Einsum(Builder& builder, std::string_view text, const Wires& operands);

}  // namespace sanderling

#endif  // SANDERLING_OPS_PRODUCTS_EINSUM_H_
