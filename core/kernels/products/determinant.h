#ifndef SANDERLING_KERNELS_PRODUCTS_DETERMINANT_H_
#define SANDERLING_KERNELS_PRODUCTS_DETERMINANT_H_

#include <cstddef>

namespace sanderling {

// Of a square row-major matrix, which it spoils.
double DeterminantInPlace(double* matrix, size_t size);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_PRODUCTS_DETERMINANT_H_
