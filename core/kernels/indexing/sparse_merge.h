#ifndef SANDERLING_KERNELS_INDEXING_SPARSE_MERGE_H_
#define SANDERLING_KERNELS_INDEXING_SPARSE_MERGE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

namespace sanderling {

// The rows of two label matrices, whose elements are int64 or StringHandle.
struct Addresses {
  const std::byte* a;
  size_t a_count;
  const std::byte* b;
  size_t b_count;
  size_t labels_per_row;
  bool are_strings;
};

// How the rows of b relate to those of a. Each list has room for every row of b.
struct Pairing {
  uint32_t* only_in_b;
  uint32_t* shared_in_a;
  uint32_t* shared_in_b;
  size_t shared_count = 0;
  // The first row that repeats one of its own side, counting those of b after those of a. The lists
  // are incomplete if there is one.
  std::optional<size_t> repeated;
};

size_t HashScratchBytes(const Addresses& addresses);

// Fills `pairing`, in the order of b.
void PairByHash(const Addresses& addresses, std::byte* scratch, Pairing& pairing);

// `target[i] = source[rows[i]]`, for rows of `row_bytes`.
void GatherRows(const std::byte* source, const uint32_t* rows, size_t count, size_t row_bytes,
                std::byte* target);
// `target[rows[i]] = source[i]`.
void ScatterRows(const std::byte* source, const uint32_t* rows, size_t count, size_t row_bytes,
                 std::byte* target);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INDEXING_SPARSE_MERGE_H_
