#include "kernels/products/determinant.h"

#include <algorithm>
#include <cmath>

namespace sanderling {

// Gaussian elimination with partial pivoting.
double DeterminantInPlace(double* matrix, size_t size) {
  double determinant = 1;
  double* const end = matrix + size * size;
  for (size_t column = 0; column < size; ++column) {
    double* const top = matrix + column * size;
    double* pivot = top;
    for (double* row = top; row != end; row += size) {
      if (std::abs(row[column]) > std::abs(pivot[column]) || std::isnan(row[column])) pivot = row;
    }
    if (pivot[column] == 0) return 0;
    determinant *= pivot == top ? pivot[column] : -pivot[column];
    if (pivot != top) std::swap_ranges(top, top + size, pivot);
    for (double* row = top + size; row != end; row += size) {
      const double factor = row[column] / top[column];
      for (size_t i = column + 1; i < size; ++i) row[i] -= factor * top[i];
    }
  }
  return determinant;
}

}  // namespace sanderling
