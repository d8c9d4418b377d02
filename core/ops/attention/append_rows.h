#ifndef SANDERLING_OPS_ATTENTION_APPEND_ROWS_H_
#define SANDERLING_OPS_ATTENTION_APPEND_ROWS_H_

#include "graph/op.h"

namespace sanderling {

// Concat of two numeric tensors along the last axis but one, for a decoder's Cache.
//
// Two more int64 inputs may give the row at which each entry of the first axis takes the new rows,
// and the number of rows in the result. An entry's later rows are then zero, unless the cache has
// that many already and no other holder: then it is updated in place.
class AppendRows final : public Op {
 public:
  AppendRows() : Op("AppendRows", {.parameters = InputSet(3), .spaced = InputSet(0, 1)}) {}

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_ATTENTION_APPEND_ROWS_H_
