#include "ops/attention/slide_rows.h"

#include <algorithm>

#include "ops/operands.h"

namespace sanderling {
namespace {

enum Operand : uint8_t { kCache, kAdded, kBefore, kAfter };

// Where in its sequence a cache starts, once that sequence has `length` rows.
int64_t FirstHeld(int64_t length, int64_t capacity, int64_t window) {
  if (length <= capacity) return 0;
  return length - window - (length - capacity - 1) % (capacity - window + 1);
}

// A tensor of `shape` with each entry's sequence, from where the cache starts after `steps` more.
Tensor RowsAfter(const Call& call, int64_t window, int64_t steps, const Shape& shape,
                 int64_t* firsts) {
  const Tensor& cache = call.input(kCache);
  const int64_t capacity = cache.shape()[2];
  const int64_t added = call.input(kAdded).shape()[2];
  const size_t row_bytes = shape[3] * ByteWidth(cache.type());
  const Tensor result(cache.type(), shape);
  for (size_t entry = 0; entry < shape[0]; ++entry) {
    const int64_t before = call.in<int64_t>(kBefore)[entry];
    const int64_t after = call.in<int64_t>(kAfter)[entry];
    Require(before >= 0 && before <= after && after - before <= added,
            "batch entry {} cannot grow from {} steps to {} with {} new ones", entry, before, after,
            added);
    const int64_t first = FirstHeld(before + std::min(steps, after - before), capacity, window);
    const int64_t held = before - FirstHeld(before, capacity, window);
    const int64_t kept = std::max<int64_t>(before - first, 0);
    const int64_t skipped = std::max<int64_t>(first - before, 0);
    firsts[entry] = first;
    for (size_t head = entry * shape[1]; head < (entry + 1) * shape[1]; ++head) {
      std::byte* to = result.data() + head * shape[2] * row_bytes;
      std::byte* const end = to + shape[2] * row_bytes;
      to = std::copy_n(cache.data() + (head * capacity + held - kept) * row_bytes, kept * row_bytes,
                       to);
      to = std::copy_n(call.in(kAdded) + (head * added + skipped) * row_bytes,
                       (after - before - skipped) * row_bytes, to);
      std::fill(to, end, std::byte{0});
    }
  }
  return result;
}

}  // namespace

Facts SlideRows::Infer(const Inputs& in) const {
  const Fact added = Ranked(in[kAdded], 4, "the new rows");
  Dims dims = added.dims();
  dims[2] = Ranked(in[kCache], 4, "the cache").dim(2);
  RequireSizes(in[kCache], dims, "the cache");
  Require(window_ > 0 && (!dims[2].is_integer() || dims[2].value() >= window_),
          "a sliding cache of {} rows cannot hold a window of {}", dims[2], window_);
  for (const Operand lengths : {kBefore, kAfter})
    RequireSizes(in[lengths], {dims[0]}, "the lengths");
  const Fact cache(added.type(), dims);
  dims[2] = dims[2] + Max(added.dim(2), 1) - 1;
  return {cache, Fact(added.type(), dims), Fact(ElementType::kInt64, {dims[0]})};
}

Kernel SlideRows::Prepare(const Inputs& /*in*/, const Facts& out) const {
  const auto run = [this, cache = out[0].shape(), visible = out[1].shape()](const Call& call) {
    const Tensor firsts(ElementType::kInt64, {cache[0]});
    const Tensor present = RowsAfter(call, window_, INT64_MAX, cache, firsts.data<int64_t>());
    call.Set(0, present);
    // One new row sees only what the cache holds.
    call.Set(1, visible == cache ? present
                                 : RowsAfter(call, window_, 1, visible, firsts.data<int64_t>()));
    call.Set(2, firsts);
  };
  return Kernel(run).SettingOutputs();
}

}  // namespace sanderling
