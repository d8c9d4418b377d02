#include "tensor/cache.h"

#include <algorithm>
#include <cstring>

namespace sanderling {
namespace {

// With an eighth to a quarter to spare, a row is copied about five times, and a fifth of the memory
// idles at worst. A short cache takes a few more rows, so that it does not move at every step. The
// share varies from buffer to buffer, or all layers would move in one run, which holds both copies.
size_t SpareRows(size_t rows, const Buffer& past) {
  constexpr size_t kShares = 32;
  return std::max<size_t>(rows / 8, kShares) * (kShares + past.serial() % kShares) / kShares;
}

Shape WithRows(Shape shape, size_t rows) {
  shape[shape.size() - 2] = static_cast<int64_t>(rows);
  return shape;
}

}  // namespace

Shape Cache::StoredShape() const { return WithRows(tensor_.shape(), rows() + spare_rows()); }

Cache Cache::First(size_t count) const {
  Tensor first(tensor_.type(), WithRows(tensor_.shape(), count), tensor_.buffer(), tensor_.data());
  first.spare_rows_ = rows() + spare_rows() - count;
  return Cache(std::move(first));
}

Cache Cache::Appended(const Cache& added) const {
  const size_t total = rows() + added.rows();
  const size_t rows_in_use = tensor_.buffer() ? tensor_.buffer()->rows_in_use_ : 0;
  const bool fits = spare_rows() > 0 && spare_rows() >= added.rows() && rows_in_use == rows();
  const auto moved = [&] {
    // A cache that comes from the caller each time would never use its spare rows.
    const size_t spare = rows_in_use > 0 ? SpareRows(total, *tensor_.buffer()) : 0;
    const Shape& sizes = (rows() == 0 && total > 0 ? added : *this).tensor_.shape();
    const Cache larger(Tensor(tensor_.type(), WithRows(sizes, total + spare)));
    CopyTo(larger, 0);
    return larger;
  };
  Cache present = (fits ? *this : moved()).First(total);
  added.CopyTo(present, rows());
  present.tensor_.buffer()->rows_in_use_ = total;
  return present;
}

Cache Cache::Spliced(const Cache& added, std::span<const int64_t> starts, size_t count) const {
  Cache present(Tensor::Zeros(tensor_.type(), WithRows(added.tensor_.shape(), count)));
  for (size_t entry = 0; entry < starts.size(); ++entry) {
    if (starts[entry] > 0) Entry(entry).First(starts[entry]).CopyTo(present.Entry(entry), 0);
  }
  present.Overwrite(added, starts);
  return present;
}

void Cache::Overwrite(const Cache& added, std::span<const int64_t> starts) const {
  for (size_t entry = 0; entry < starts.size(); ++entry) {
    added.Entry(entry).CopyTo(Entry(entry), starts[entry]);
  }
}

Cache Cache::Entry(size_t index) const {
  return Cache(First(rows() + spare_rows()).tensor_.Row(index)).First(rows());
}

void Cache::CopyTo(const Cache& target, size_t first_row) const {
  if (tensor_.count() == 0) return;
  const size_t row_bytes = tensor_.shape().back() * ByteWidth(tensor_.type());
  const size_t target_rows = target.rows() + target.spare_rows();
  for (size_t matrix = 0; matrix < tensor_.shape().Count(0, tensor_.rank() - 2); ++matrix) {
    std::memcpy(target.tensor_.data() + (matrix * target_rows + first_row) * row_bytes,
                tensor_.data() + matrix * (rows() + spare_rows()) * row_bytes, rows() * row_bytes);
  }
}

Tensor Tensor::Contiguous() const {
  if (is_contiguous()) return *this;
  const Cache copy(Tensor(type_, shape_));
  Cache(*this).CopyTo(copy, 0);
  return copy.tensor();
}

}  // namespace sanderling
