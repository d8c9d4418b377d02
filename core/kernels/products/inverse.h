#ifndef SANDERLING_KERNELS_PRODUCTS_INVERSE_H_
#define SANDERLING_KERNELS_PRODUCTS_INVERSE_H_

#include <cstddef>

namespace sanderling {

// Destroys `matrix`. The inverse of a singular one has elements that are not finite.
void InvertMatrix(double* matrix, double* inverse, size_t size);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_INVERSE_H_
