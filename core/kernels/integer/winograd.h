// 8-bit 3×3 convolutions by Winograd's F(2×2, 3×3), which is exact in integers. A 2×2 tile of
// outputs takes 16 int16 multiplications for each pair of channels, where the direct method takes
// 36.
#ifndef SANDERLING_KERNELS_INTEGER_WINOGRAD_H_
#define SANDERLING_KERNELS_INTEGER_WINOGRAD_H_

#include <cstddef>

#include "kernels/integer/product.h"
#include "kernels/integer/tiles.h"

namespace sanderling {

// Whether the algorithm applies to this filter, whatever the dot form and the image size.
bool SuitsIntegerWinograd(const IntegerShape& shape);
// Whether it applies, and is also faster than the direct method for this dot form and image size.
bool IntegerWinogradPays(const IntegerShape& shape);

size_t IntegerWinogradScratchBytes(const IntegerShape& shape);

// `all` describes the whole output, with the packed weights and their PanelTerms. Their `starts`
// must be the bias alone, because the transforms subtract the zero points themselves.
void ConvolveByWinograd(const IntegerShape& shape, const IntegerProductOperands& operands,
                        const IntegerBlock& all, std::byte* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_WINOGRAD_H_
