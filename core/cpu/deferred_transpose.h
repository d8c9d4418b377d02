#ifndef SANDERLING_CPU_DEFERRED_TRANSPOSE_H_
#define SANDERLING_CPU_DEFERRED_TRANSPOSE_H_

#include "graph/builder.h"

namespace sanderling::cpu {

// If a Transpose has made `x` channels-last, gives a value of the same shape whose elements are
// still channels-first, for a kernel that is told so. Otherwise null.
Wire DeferChannelsLast(Patch& patch, Wire x);

}  // namespace sanderling::cpu

#endif  // SANDERLING_CPU_DEFERRED_TRANSPOSE_H_
