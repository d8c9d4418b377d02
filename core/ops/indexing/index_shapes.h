// The rules on shapes that gathering and scattering share.
#ifndef SANDERLING_OPS_INDEXING_INDEX_SHAPES_H_
#define SANDERLING_OPS_INDEXING_INDEX_SHAPES_H_

#include <cstdint>
#include <initializer_list>
#include <span>

#include "graph/fact.h"

namespace sanderling {

// The sizes of `parts`, one after the other.
Dims Joined(std::initializer_list<std::span<const Dim>> parts);

// Fails unless each of `indices` can name an element of `data`, by its own place and its value
// along `axis`.
void CheckElementIndices(const Fact& data, const Fact& indices, int64_t axis);

// The slices of `data` whose coordinates are the rows of `indices`.
Fact SlicesAtCoordinates(const Fact& data, const Fact& indices, int64_t batch_axes);

// False only if the two differ in shape in every run.
bool MayHaveOneShape(const Fact& a, const Fact& b);

}  // namespace sanderling

#endif  // SANDERLING_OPS_INDEXING_INDEX_SHAPES_H_
