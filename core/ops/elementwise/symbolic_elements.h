// The element-wise functions on the symbolic contents of small integer tensors, by which the
// arithmetic that exporters do on shapes folds away. Each gives an unknown when it cannot tell.
#ifndef SANDERLING_OPS_ELEMENTWISE_SYMBOLIC_ELEMENTS_H_
#define SANDERLING_OPS_ELEMENTWISE_SYMBOLIC_ELEMENTS_H_

#include "graph/dim.h"
#include "kernels/elementwise/functions.h"

namespace sanderling {

Dim SymbolicElement(UnaryKind kind, Dim x);
Dim SymbolicElement(BinaryKind kind, Dim a, Dim b);
Dim SymbolicChoice(Dim condition, Dim a, Dim b);

}  // namespace sanderling

#endif  // SANDERLING_OPS_ELEMENTWISE_SYMBOLIC_ELEMENTS_H_
