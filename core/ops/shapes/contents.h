// Reading and passing on the elements of small integer tensors while shapes are inferred.
#ifndef SANDERLING_OPS_SHAPES_CONTENTS_H_
#define SANDERLING_OPS_SHAPES_CONTENTS_H_

#include <cstddef>
#include <optional>
#include <span>

#include "graph/op.h"

namespace sanderling {

// The elements of an input that lists sizes or axes, if their number is known; some or all of them
// may be unknown. Fails if the input is not of integers.
std::optional<Dims> ListedDims(const Fact& list);

// Likewise, if every element is a known integer.
std::optional<Ints> ListedInts(const Fact& list);

// The element of an integer tensor that has exactly one.
Dim OnlyElement(const Fact& fact);

// The values of `dims`, which are all integers.
Ints ToInts(std::span<const Dim> dims);

// `axes` counted from the front. Fails if one is out of range or repeated.
Ints ResolveAxes(std::span<const int64_t> axes, size_t rank);

// The axes that an optional input lists, resolved, or else the first `default_count`.
std::optional<Ints> ListedAxes(const Fact& list, size_t rank, size_t default_count);

// `out` with symbolic contents, where they follow. For an operator whose outputs consist of
// elements of its first `data_inputs` inputs, chosen by the other inputs alone.
Facts CarryContents(const Op& op, const Inputs& in, Facts out, size_t data_inputs = 1);

}  // namespace sanderling

#endif  // SANDERLING_OPS_SHAPES_CONTENTS_H_
