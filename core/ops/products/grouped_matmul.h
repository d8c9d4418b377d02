#ifndef SANDERLING_OPS_PRODUCTS_GROUPED_MATMUL_H_
#define SANDERLING_OPS_PRODUCTS_GROUPED_MATMUL_H_

#include "graph/op.h"

namespace sanderling {

// Multiplies each row by the matrices that it selects, and reads no others. Inputs: the rows
// [rows, depth] and the matrices [groups, depth, columns], both float32 or both float64, and the
// groups of each row [rows, selections]. Output: [rows, selections, columns].
class GroupedMatMul final : public Op {
 public:
  // With `transposed`, the matrices are [groups, columns, depth].
  explicit GroupedMatMul(bool transposed);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

 private:
  bool transposed_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_PRODUCTS_GROUPED_MATMUL_H_
