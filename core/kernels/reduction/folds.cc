#include "kernels/reduction/folds.h"

#include "base/checked.h"
#include "base/thread_pool.h"

namespace sanderling {

void ForColumns(const AxisView& view, size_t width, size_t cost,
                FunctionRef<void(size_t, size_t, size_t)> body) {
  const size_t pieces = CeilDivide(view.inner, width);
  ParallelFor(view.outer * pieces, view.extent * std::min(width, view.inner) * cost,
              [&](size_t begin, size_t end, size_t) {
                for (size_t item = begin; item < end; ++item) {
                  const size_t column = item % pieces * width;
                  body(item / pieces, column, std::min(width, view.inner - column));
                }
              });
}

}  // namespace sanderling
