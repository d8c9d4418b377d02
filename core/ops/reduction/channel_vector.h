#ifndef SANDERLING_OPS_REDUCTION_CHANNEL_VECTOR_H_
#define SANDERLING_OPS_REDUCTION_CHANNEL_VECTOR_H_

#include "graph/builder.h"

namespace sanderling {

// `values`, which has an element for each channel of the [n, c, ...] tensor `x`, in the shape
// [c, 1, ...] that broadcasts to `x`. The rank of `x` may be unknown.
Wire AlongChannels(Builder& builder, Wire values, Wire x);

}  // namespace sanderling

#endif  // SANDERLING_OPS_REDUCTION_CHANNEL_VECTOR_H_
