// 3×3 convolutions of bytes by Winograd's F(2×2, 3×3), which in integers is exact. It makes four
// outputs from 16 products of 16 bits, in place of 36 of 8 bits.
#ifndef SANDERLING_KERNELS_INTEGER_WINOGRAD_H_
#define SANDERLING_KERNELS_INTEGER_WINOGRAD_H_

#include <cstddef>

#include "kernels/integer/product.h"
#include "kernels/integer/tiles.h"

namespace sanderling {

// Whether the filter is one that it takes. The form and the size of the image do not matter.
bool SuitsIntegerWinograd(const IntegerShape& shape);
// Whether it is the way to run `shape`.
bool IntegerWinogradPays(const IntegerShape& shape);

size_t IntegerWinogradScratchBytes(const IntegerShape& shape);

// `all` has the panels, their terms and the output. The terms start from the bias alone.
void ConvolveByWinograd(const IntegerShape& shape, const IntegerProductOperands& operands,
                        const IntegerBlock& all, std::byte* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_WINOGRAD_H_
