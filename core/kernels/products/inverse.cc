#include "kernels/products/inverse.h"

#include <algorithm>
#include <cmath>

namespace sanderling {
namespace {

// The row operations that turn `column`, whose elements are `size` apart, into a unit vector.
[[gnu::noinline]] void Eliminate(double* rows, const double* column, size_t pivot, size_t size) {
  double* const top = rows + pivot * size;
  const double divisor = column[pivot * size];
  for (size_t i = 0; i < size; ++i) top[i] /= divisor;
  for (size_t row = 0; row < size; ++row) {
    if (row == pivot) continue;
    const double factor = column[row * size];
    for (size_t i = 0; i < size; ++i) rows[row * size + i] -= factor * top[i];
  }
}

}  // namespace

// Gauss-Jordan elimination with partial pivoting.
void InvertMatrix(double* matrix, double* inverse, size_t size) {
  std::fill_n(inverse, size * size, 0);
  for (size_t i = 0; i < size; ++i) inverse[i * size + i] = 1;
  for (size_t step = 0; step < size; ++step) {
    const double* column = matrix + step;
    size_t largest = step;
    for (size_t row = step + 1; row < size; ++row) {
      if (std::abs(column[row * size]) > std::abs(column[largest * size])) largest = row;
    }
    for (size_t i = 0; i < size; ++i) {
      std::swap(matrix[step * size + i], matrix[largest * size + i]);
      std::swap(inverse[step * size + i], inverse[largest * size + i]);
    }
    Eliminate(inverse, column, step, size);
    Eliminate(matrix, column, step, size);
  }
}

}  // namespace sanderling
