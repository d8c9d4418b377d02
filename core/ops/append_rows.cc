#include "ops/append_rows.h"

#include <algorithm>

#include "ops/concat.h"

namespace sanderling {
namespace {

// With a quarter to spare, a row is copied four times on average, and a fifth of the memory idles
// at worst. A short cache takes a few more rows, so that it does not move at every step.
size_t SpareRows(size_t rows) { return std::max<size_t>(rows / 4, 32); }

Tensor Append(const Tensor& past, const Tensor& added) {
  const size_t axis = past.rank() - 2;
  const size_t past_rows = past.shape()[axis];
  const size_t rows = past_rows + added.shape()[axis];
  const size_t rows_in_use = past.buffer() ? past.buffer()->rows_in_use() : 0;

  Tensor present;
  if (past.spare_rows() > 0 && past.spare_rows() >= rows - past_rows && rows_in_use == past_rows) {
    present = past.WithRows(rows);
  } else {
    // A cache that comes from the caller each time would never use its spare rows.
    Shape shape = past.shape();
    shape[axis] = rows + (rows_in_use > 0 ? SpareRows(rows) : 0);
    present = Tensor(past.type(), shape).WithRows(rows);
    past.CopyRowsTo(present, 0);
  }
  added.CopyRowsTo(present, past_rows);
  present.buffer()->set_rows_in_use(rows);
  return present;
}

}  // namespace

Facts AppendRows::Infer(const Inputs& in) const { return Concat(-2).Infer(in); }

Kernel AppendRows::Prepare(const Inputs& in, const Facts& out) const {
  return Kernel([](const Call& call) { call.Set(0, Append(call.input(0), call.input(1))); })
      .SettingOutputs();
}

}  // namespace sanderling
