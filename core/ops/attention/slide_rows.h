#ifndef SANDERLING_OPS_ATTENTION_SLIDE_ROWS_H_
#define SANDERLING_OPS_ATTENTION_SLIDE_ROWS_H_

#include <cstdint>

#include "graph/op.h"

namespace sanderling {

// Appends to a cache of fixed capacity that keeps at least the last `window` rows of a sequence,
// from its own first row on. When it is full it drops all the older ones at once.
//
// Inputs: the cache and the new rows, as [batch, heads, rows, size], and as int64 each entry's
// length before and after. Outputs: the new cache; the rows that any of the new ones has in its
// window; and for each entry, where in the sequence those start. Rows past an entry's end are zero.
class SlideRows final : public Op {
 public:
  explicit SlideRows(int64_t window) : Op("SlideRows"), window_(window) {}

  int64_t window() const { return window_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  int64_t window_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_ATTENTION_SLIDE_ROWS_H_
