#include "kernels/sparse_merge.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <string_view>

#include "tensor/element_type.h"

namespace sanderling {
namespace {

// 2^64 over the golden ratio. One product leaves some strides of labels clustered; two do not.
uint64_t Mix(uint64_t word) {
  constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  word *= kMultiplier;
  return (word ^ (word >> 32)) * kMultiplier;
}

struct OneInteger {
  using Label = int64_t;
  static size_t width() { return 1; }
  static uint64_t Hash(const Label* row) { return Mix(*row); }
  static bool Equal(const Label* left, const Label* right) { return *left == *right; }
};

uint64_t Key(int64_t label) { return label; }
std::string_view Key(StringHandle label) { return label != nullptr ? *label : std::string_view(); }

template <class T>
struct Several {
  using Label = T;
  size_t labels_per_row;

  size_t width() const { return labels_per_row; }
  uint64_t Hash(const Label* row) const {
    uint64_t hash = 0;
    for (size_t i = 0; i < labels_per_row; ++i) {
      if constexpr (std::is_same_v<T, int64_t>) {
        hash = Mix(hash ^ Key(row[i]));
      } else {
        hash = Mix(hash ^ std::hash<std::string_view>()(Key(row[i])));
      }
    }
    return hash;
  }
  bool Equal(const Label* left, const Label* right) const {
    return std::equal(left, left + labels_per_row, right,
                      [](Label a, Label b) { return Key(a) == Key(b); });
  }
};

// Their cache lines take 8 KB, a quarter of the first-level cache.
constexpr uint32_t kRowsAhead = 128;

// Linear probing. A slot is 0, or holds a row's number plus one under spare bits of its hash, which
// saves fetching the labels of almost every row that merely collides.
template <class Rows>
void Pair(Rows rows, const Addresses& addresses, uint32_t* slots, Pairing& pairing) {
  using Label = Rows::Label;
  const auto* a = reinterpret_cast<const Label*>(addresses.a);
  const auto* b = reinterpret_cast<const Label*>(addresses.b);
  const auto a_count = static_cast<uint32_t>(addresses.a_count);
  const auto total = static_cast<uint32_t>(a_count + addresses.b_count);
  const auto labels_of = [&](uint32_t row) {
    return row < a_count ? a + row * rows.width() : b + (row - a_count) * rows.width();
  };
  const uint64_t slot_count = HashSlotCount(addresses);
  const uint32_t row_mask = std::bit_ceil(total + 1) - 1;
  std::fill_n(slots, slot_count, 0);

  const auto home_of = [&](uint64_t hash) {
    return static_cast<size_t>(((hash >> 32) * slot_count) >> 32);
  };

  // WebAssembly has no prefetch, but loads that no branch waits for overlap their cache misses.
  std::array<uint64_t, kRowsAhead> hashes;
  const auto look_ahead = [&](uint32_t first) {
    const uint32_t count = std::min(kRowsAhead, total - first);
    for (uint32_t i = 0; i < count; ++i) hashes[i] = rows.Hash(labels_of(first + i));
    uint32_t seen = 0;
    for (uint32_t i = 0; i < count; ++i) seen |= slots[home_of(hashes[i])];
    [[maybe_unused]] const volatile uint32_t kept = seen;
  };

  size_t only_count = 0;
  size_t shared_count = 0;
  for (uint32_t row = 0; row < total; ++row) {
    if (row % kRowsAhead == 0) look_ahead(row);
    const Label* labels = labels_of(row);
    const uint64_t hash = hashes[row % kRowsAhead];
    const uint32_t tag = static_cast<uint32_t>(hash) & ~row_mask;
    size_t slot = home_of(hash);
    uint32_t held = slots[slot];
    while (held != 0 &&
           ((held & ~row_mask) != tag || !rows.Equal(labels, labels_of((held & row_mask) - 1)))) {
      slot = slot + 1 == slot_count ? 0 : slot + 1;
      held = slots[slot];
    }
    // A row of b takes the slot of its twin in a, so that a second such row is seen to repeat it.
    slots[slot] = tag | (row + 1);
    if (held == 0) {
      if (row >= a_count) pairing.only_in_b[only_count++] = row - a_count;
      continue;
    }
    const uint32_t twin = (held & row_mask) - 1;
    if ((twin < a_count) == (row < a_count)) {
      pairing.repeated = row;
      return;
    }
    pairing.shared_in_a[shared_count] = twin;
    pairing.shared_in_b[shared_count++] = row - a_count;
  }
  pairing.shared_count = shared_count;
}

// Calls `copy(bytes)` with a size that is a constant for one label or one cell.
template <class F>
void WithRowBytes(size_t row_bytes, F copy) {
  if (row_bytes == 4) return copy(std::integral_constant<size_t, 4>());
  if (row_bytes == 8) return copy(std::integral_constant<size_t, 8>());
  copy(row_bytes);
}

}  // namespace

// At most a third full, few probes go past their first slot; each that does is a mispredicted
// branch.
size_t HashSlotCount(const Addresses& addresses) {
  return 3 * (addresses.a_count + addresses.b_count) + 1;
}

void PairByHash(const Addresses& addresses, uint32_t* slots, Pairing& pairing) {
  const size_t width = addresses.labels_per_row;
  if (addresses.are_strings) return Pair(Several<StringHandle>{width}, addresses, slots, pairing);
  if (width == 1) return Pair(OneInteger(), addresses, slots, pairing);
  Pair(Several<int64_t>{width}, addresses, slots, pairing);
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
