#ifndef SANDERLING_GPU_KERNELS_ELEMENTWISE_H_
#define SANDERLING_GPU_KERNELS_ELEMENTWISE_H_

#include <string>
#include <string_view>
#include <vector>

#include "gpu/shader.h"
#include "ops/elementwise/fused_steps.h"

namespace sanderling::gpu {

// What Term::At would give for an operand of `term` that is broadcast to it.
std::string ReadBroadcast(Term& term, size_t operand, int width);

// What Term::At gives for an element-wise term. `body` is that of a function of `a`, `b` and `c`,
// which are one element of each operand. There is a reader of `width` for each of those.
std::string EachElement(Term& term, int width, const std::vector<std::string>& readers,
                        const std::string& body);

// `x` after the epilogue of `node`, which has a FusingOp, as nodes of their own.
Wire SpellOutEpilogue(Builder& builder, const Node& node, Wire x);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_KERNELS_ELEMENTWISE_H_
