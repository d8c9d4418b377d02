#include "kernels/indexing/sparse_merge.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>

#include "base/checked.h"
#include "tensor/element_type.h"

namespace sanderling {
namespace {

// 2^64 over the golden ratio. One product leaves some strides of labels clustered; two do not.
uint64_t Mix(uint64_t word) {
  constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  word *= kMultiplier;
  return (word ^ (word >> 32)) * kMultiplier;
}

// The rows of b are numbered after those of a.
template <class Label>
const Label* LabelsOf(const Addresses& addresses, uint32_t row, size_t width) {
  return row < addresses.a_count
             ? reinterpret_cast<const Label*>(addresses.a) + row * width
             : reinterpret_cast<const Label*>(addresses.b) + (row - addresses.a_count) * width;
}

// Mix is one to one, so equal hashes mean equal labels.
struct OneInteger {
  Addresses addresses;

  uint64_t Hash(uint32_t row) const { return Mix(*LabelsOf<int64_t>(addresses, row, 1)); }
  static bool Equal(uint32_t left, uint32_t right) { return true; }
};

uint64_t Key(int64_t label) { return label; }
std::string_view Key(StringHandle label) { return label != nullptr ? *label : std::string_view(); }

template <class Label>
struct Several {
  const Addresses& addresses;

  std::span<const Label> Row(uint32_t row) const {
    return {LabelsOf<Label>(addresses, row, addresses.labels_per_row), addresses.labels_per_row};
  }
  uint64_t Hash(uint32_t row) const {
    uint64_t hash = 0;
    for (const Label label : Row(row)) {
      if constexpr (std::is_same_v<Label, int64_t>) {
        hash = Mix(hash ^ Key(label));
      } else {
        hash = Mix(hash ^ std::hash<std::string_view>()(Key(label)));
      }
    }
    return hash;
  }
  bool Equal(uint32_t left, uint32_t right) const {
    return left == right || std::ranges::equal(Row(left), Row(right),
                                               [](Label a, Label b) { return Key(a) == Key(b); });
  }
};

struct [[gnu::packed, gnu::aligned(4)]] Entry {
  uint64_t hash;
  uint32_t row;
};

// One table for all rows would miss the cache at every probe, so the rows are first sorted into
// parts by their hash. The entries and the slots of this many take 44 KB.
constexpr size_t kRowsPerPart = 1024;
// Each part is a stream of writes, and the first-level cache has 512 lines.
constexpr size_t kMaxParts = 256;
// A probe that goes past its first slot is a mispredicted branch; at this load few do.
constexpr size_t kSlotsPerRow = 12;
// Even if one part has every row.
constexpr size_t kLeastSlotsPerRow = 2;

size_t Scale(uint32_t fraction, size_t range) { return (uint64_t{fraction} * range) >> 32; }

// Notes the twin of each row of b in `part`: a row of a, or else itself. The rows are in order.
// A slot is 0, or one more than the index of an entry, and their count is a power of two.
template <class Rows>
void PairPart(Rows rows, std::span<const Entry> part, std::span<uint32_t> slots, uint32_t* twins,
              std::optional<size_t>& repeated) {
  const auto a_count = static_cast<uint32_t>(rows.addresses.a_count);
  const size_t last = slots.size() - 1;
  std::ranges::fill(slots, 0);
  for (uint32_t i = 0; i < part.size(); ++i) {
    const Entry entry = part[i];
    // The highest bits chose the part.
    size_t slot = (entry.hash >> 24) & last;
    // An empty slot passes for one with this very entry, so that no branch asks if it has a twin.
    const auto holder = [&] { return part[std::min(slots[slot] - 1, i)]; };
    Entry held = holder();
    while (held.hash != entry.hash || !rows.Equal(held.row, entry.row)) {
      slot = (slot + 1) & last;
      held = holder();
    }
    const uint32_t first = entry.row < a_count ? 0 : a_count;
    if (held.row - first < entry.row - first) {
      repeated = std::min<size_t>(repeated.value_or(SIZE_MAX), entry.row);
      return;
    }
    if (entry.row >= a_count) twins[entry.row - a_count] = held.row;
    // A row of b takes the slot of its twin, so that a second such row is seen to repeat it.
    slots[slot] = i + 1;
  }
}

template <class Rows>
void FindTwins(Rows rows, std::byte* scratch, uint32_t* twins, std::optional<size_t>& repeated) {
  const size_t total = rows.addresses.a_count + rows.addresses.b_count;
  auto* entries = reinterpret_cast<Entry*>(scratch);
  auto* slots = reinterpret_cast<uint32_t*>(entries + total);
  const size_t part_count = std::min(total / kRowsPerPart + 1, kMaxParts);
  const auto part_of = [&](uint64_t hash) { return Scale(hash >> 32, part_count); };

  // Each part's start, which moves to its end as the part fills.
  std::array<uint32_t, kMaxParts + 1> bounds{};
  for (uint32_t row = 0; row < total; ++row) ++bounds[part_of(rows.Hash(row)) + 1];
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  for (uint32_t row = 0; row < total; ++row) {
    const uint64_t hash = rows.Hash(row);
    entries[bounds[part_of(hash)]++] = {hash, row};
  }
  for (size_t part = 0, start = 0; part < part_count; start = bounds[part++]) {
    const size_t count = bounds[part] - start;
    const size_t slot_count =
        std::bit_floor(std::min(kSlotsPerRow * count, kLeastSlotsPerRow * total));
    PairPart(rows, {entries + start, count}, {slots, slot_count}, twins, repeated);
  }
}

// Calls `copy(bytes)` with a size that is a constant for one label or one cell.
template <class F>
void WithRowBytes(size_t row_bytes, F copy) {
  if (row_bytes == 4) return copy(std::integral_constant<size_t, 4>());
  if (row_bytes == 8) return copy(std::integral_constant<size_t, 8>());
  copy(row_bytes);
}

}  // namespace

size_t HashScratchBytes(const Addresses& addresses) {
  return CheckedBytes({addresses.a_count + addresses.b_count,
                       sizeof(Entry) + kLeastSlotsPerRow * sizeof(uint32_t)});
}

void PairByHash(const Addresses& addresses, std::byte* scratch, Pairing& pairing) {
  uint32_t* twins = pairing.shared_in_a;
  const size_t b_count = addresses.b_count;
  if (addresses.are_strings) {
    FindTwins(Several<StringHandle>{addresses}, scratch, twins, pairing.repeated);
  } else if (addresses.labels_per_row == 1) {
    FindTwins(OneInteger{addresses}, scratch, twins, pairing.repeated);
  } else {
    FindTwins(Several<int64_t>{addresses}, scratch, twins, pairing.repeated);
  }

  // Every list is written and only one grows, which needs no branch.
  size_t shared_count = 0;
  const size_t a_count = addresses.a_count;
  const Pairing lists = pairing;
  for (uint32_t row = 0; row < b_count; ++row) {
    const uint32_t twin = twins[row];
    lists.only_in_b[row - shared_count] = row;
    lists.shared_in_a[shared_count] = twin;
    lists.shared_in_b[shared_count] = row;
    shared_count += twin < a_count ? 1 : 0;
  }
  pairing.shared_count = shared_count;
}

void GatherRows(const std::byte* source, const uint32_t* rows, size_t count, size_t row_bytes,
                std::byte* target) {
  WithRowBytes(row_bytes, [&](auto bytes) {
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(target + i * bytes, source + rows[i] * bytes, bytes);
    }
  });
}

void ScatterRows(const std::byte* source, const uint32_t* rows, size_t count, size_t row_bytes,
                 std::byte* target) {
  WithRowBytes(row_bytes, [&](auto bytes) {
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(target + rows[i] * bytes, source + i * bytes, bytes);
    }
  });
}

}  // namespace sanderling
