#include "ops/attention/append_rows.h"

#include "ops/movement/concat.h"
#include "ops/operands.h"
#include "tensor/cache.h"

namespace sanderling {

Facts AppendRows::Infer(const Inputs& in) const {
  const Fact* const parts[] = {&in[0], &in[1]};
  const Fact joined = Concat(-2).Infer(Inputs(parts))[0].Like();
  if (!in.has(2)) return {joined};
  Dims dims = Ranked(in[1], 4, "the new rows").dims();
  RequireSizes(in[0], {dims[0], dims[1], Dim::Unknown(), dims[3]}, "the cache");
  RequireSizes(in[2], {dims[0]}, "the lengths");
  dims[2] = ScalarOf(in[3], "the total length");
  return {Fact(joined.type(), std::move(dims))};
}

Kernel AppendRows::Prepare(const Inputs& /*in*/, const Facts& out) const {
  const auto run = [rows = out[0].dim(-2).value()](const Call& call) {
    const bool is_spent = call.is_last_use(0) && call.input(0).buffer().use_count() == 1;
    const Cache past(call.input(0));
    const Cache added(call.input(1));
    if (!call.has(2)) return call.Set(0, past.Appended(added).tensor());

    const std::span<const int64_t> starts = call.input(2).span<int64_t>();
    const int64_t last_start = rows - static_cast<int64_t>(added.rows());
    bool appends = last_start == past.rows();
    for (size_t entry = 0; entry < starts.size(); ++entry) {
      const int64_t start = starts[entry];
      Require(start >= 0 && start <= past.rows() && start <= last_start,
              "batch entry {} has a past of {} steps, but the cache has {} and its result {}",
              entry, start, past.rows(), rows);
      appends &= start == last_start;
    }
    if (is_spent && rows == past.rows()) {
      past.Overwrite(added, starts);
      return call.Set(0, past.tensor());
    }
    call.Set(0, (appends ? past.Appended(added) : past.Spliced(added, starts, rows)).tensor());
  };
  return Kernel(run).SettingOutputs();
}

}  // namespace sanderling
