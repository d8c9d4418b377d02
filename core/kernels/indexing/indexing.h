// Gathering and scattering, in two steps: indices are checked and turned into positions, and then
// runs of bytes move to or from those positions.
#ifndef SANDERLING_KERNELS_INDEXING_INDEXING_H_
#define SANDERLING_KERNELS_INDEXING_INDEXING_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/elementwise/functions.h"
#include "tensor/tensor.h"

namespace sanderling {

// Counts runs from the start of a tensor.
using Position = uint32_t;

// `index` along an axis of `size`, from the back if negative. Fails if it is out of range.
Position ResolveIndex(int64_t index, int64_t size);

// These three take int32 or int64 `indices`, and fail on one that is out of range.

// The positions along an axis of `size`.
void ResolveIndices(const Tensor& indices, int64_t size, Position* positions);

// The elements of a tensor of `shape` that lie where the indices do, but at their value along
// `axis`. Along the other axes `indices` must not be larger.
void ResolveElementIndices(const Tensor& indices, const Shape& shape, size_t axis,
                           Position* positions);

// The slices of a tensor of `shape` whose coordinates, after `batch_axes` that the two share, are
// the rows of `indices`.
void ResolveCoordinates(const Tensor& indices, const Shape& shape, size_t batch_axes,
                        Position* positions);

// A tensor seen as [blocks, entries, run_bytes].
struct RunLayout {
  size_t blocks = 1;
  size_t entries = 0;
  size_t run_bytes = 0;
};

// `to[block, i] = from[block, positions[i]]`, in parallel when large.
void GatherRuns(const std::byte* from, const RunLayout& layout, std::span<const Position> positions,
                std::byte* to);

// `to[positions[i]] = from[i]`, in order.
void ScatterRuns(const std::byte* from, size_t run_bytes, std::span<const Position> positions,
                 std::byte* to);

// A run that CombineRuns leaves out.
inline constexpr Position kNowhere = UINT32_MAX;

// `to[positions[i]] = combine(to[positions[i]], from[i])` for runs of `run_length` elements, in
// order. `combine` is kAdd, kMul, kMin or kMax; `type` is a float or an integer of 32 or 64 bits,
// but not uint32. A position counts `unit` elements.
void CombineRuns(BinaryKind combine, ElementType type, const std::byte* from, size_t run_length,
                 std::span<const Position> positions, size_t unit, std::byte* to);

// How many of the bools are true.
size_t CountTrue(std::span<const uint8_t> flags);

// Writes the coordinates of the `count` true elements of a bool tensor, as a [rank, count] matrix.
void LocateTrue(const Tensor& flags, size_t count, int64_t* coordinates);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INDEXING_INDEXING_H_
