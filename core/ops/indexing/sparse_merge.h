#ifndef SANDERLING_OPS_INDEXING_SPARSE_MERGE_H_
#define SANDERLING_OPS_INDEXING_SPARSE_MERGE_H_

#include <optional>

#include "graph/op.h"
#include "kernels/elementwise/functions.h"

namespace sanderling {

// The union of two sparse tensors. Inputs: the labels and the cells of a, then those of b. Body 0
// combines two cells at one address.
class SparseMerge final : public Op {
 public:
  // What stands in for the body.
  struct Inlined {
    BinaryKind kind;
    bool b_first;
  };

  // For every case.
  SparseMerge();
  // For addresses of one label or more, named "HashMerge". With `combine`, its node has no body.
  explicit SparseMerge(std::optional<Inlined> combine);

  bool is_hashed() const { return is_hashed_; }

  static ElementType CellType(const Fact& a_cells, const Fact& b_cells);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  bool is_hashed_ = false;
  std::optional<Inlined> inlined_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_INDEXING_SPARSE_MERGE_H_
