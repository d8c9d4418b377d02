#include "ops/attention/append_rows.h"

#include <algorithm>

#include "ops/movement/concat.h"
#include "ops/operands.h"

namespace sanderling {
namespace {

// With an eighth to a quarter to spare, a row is copied about five times, and a fifth of the memory
// idles at worst. A short cache takes a few more rows, so that it does not move at every step. The
// share varies from buffer to buffer, or all layers would move in one run, which holds both copies.
size_t SpareRows(size_t rows, const Buffer& past) {
  constexpr size_t kShares = 32;
  return std::max<size_t>(rows / 8, kShares) * (kShares + past.serial() % kShares) / kShares;
}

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
    Shape shape = (past_rows == 0 && rows > 0 ? added : past).shape();
    shape[axis] = rows + (rows_in_use > 0 ? SpareRows(rows, *past.buffer()) : 0);
    present = Tensor(past.type(), shape).WithRows(rows);
    past.CopyRowsTo(present, 0);
  }
  added.CopyRowsTo(present, past_rows);
  present.buffer()->set_rows_in_use(rows);
  return present;
}

// For a batch whose entries differ in length.
Tensor Overwrite(const Tensor& past, const Tensor& added, const Tensor& starts, int64_t rows) {
  const size_t axis = past.rank() - 2;
  Shape shape = past.shape();
  shape[axis] = rows;
  const Tensor present = Tensor::Zeros(past.type(), shape);
  const Tensor all_past = past.WithRows(past.StoredShape()[axis]);
  const Tensor all_added = added.Contiguous();
  for (size_t entry = 0; entry < shape[0]; ++entry) {
    const int64_t start = starts.IntAt(entry);
    Require(start >= 0 && start <= past.shape()[axis] && start <= rows - added.shape()[axis],
            "batch entry {} has a past of {} steps, but the cache has {} and its result {}", entry,
            start, past.shape()[axis], rows);
    all_past.Row(entry).WithRows(start).CopyRowsTo(present.Row(entry), 0);
    all_added.Row(entry).CopyRowsTo(present.Row(entry), start);
  }
  return present;
}

}  // namespace

Facts AppendRows::Infer(const Inputs& in) const {
  const Fact* const parts[] = {&in[0], &in[1]};
  const Fact joined = Concat(-2).Infer(Inputs(parts))[0].Like();
  if (!in.has(2)) return {joined};
  Dims dims = Ranked(joined, 4, "the cache").dims();
  for (const Fact* part : parts) {
    RequireSizes(*part, {dims[0], dims[1], Dim::Unknown(), dims[3]}, "the cache");
  }
  RequireSizes(in[2], {dims[0]}, "the lengths");
  dims[2] = ScalarOf(in[3], "the total length");
  return {Fact(joined.type(), std::move(dims))};
}

Kernel AppendRows::Prepare(const Inputs& in, const Facts& out) const {
  const int64_t past_rows = in[0].dim(-2).value();
  const int64_t rows = out[0].dim(-2).value();
  const bool grows_by_all = in[1].dim(-2) == rows - past_rows;
  const auto run = [=](const Call& call) {
    const bool appends =
        !call.has(2) ||
        (grows_by_all && std::ranges::all_of(call.input(2).span<int64_t>(),
                                             [&](int64_t start) { return start == past_rows; }));
    call.Set(0, appends ? Append(call.input(0), call.input(1))
                        : Overwrite(call.input(0), call.input(1), call.input(2), rows));
  };
  return Kernel(run).SettingOutputs();
}

}  // namespace sanderling
