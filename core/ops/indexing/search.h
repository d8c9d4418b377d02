// Operators that find elements, and whose output shapes depend on what they find.
#ifndef SANDERLING_OPS_INDEXING_SEARCH_H_
#define SANDERLING_OPS_INDEXING_SEARCH_H_

#include <cstdint>

#include "graph/op.h"

namespace sanderling {

// The coordinates of the true elements of a bool tensor, as an int64 matrix with a row for each
// axis.
class NonZero final : public Op {
 public:
  NonZero();

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

// Groups the equal entries along `axis`. Outputs, all int64: the first entry of each group, the
// group of each entry, and the size of each group. NaNs are equal, and greater than any number.
class Unique final : public Op {
 public:
  // Unless `sorted`, the groups are in the order in which they first occur.
  Unique(int64_t axis, bool sorted);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t axis_;
  bool sorted_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_INDEXING_SEARCH_H_
