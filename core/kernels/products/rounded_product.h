// The part of block_product.h that rounds its activations, and multiplies integers.
#ifndef SANDERLING_KERNELS_PRODUCTS_ROUNDED_PRODUCT_H_
#define SANDERLING_KERNELS_PRODUCTS_ROUNDED_PRODUCT_H_

#include <cstddef>

#include "kernels/products/block_product.h"

namespace sanderling {

size_t RoundedBytes(const BlockFormat& format, size_t rows);

// A row's result does not depend on the other rows.
void MultiplyRounded(const BlockProduct& product);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_ROUNDED_PRODUCT_H_
