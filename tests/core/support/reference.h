#ifndef SANDERLING_SUPPORT_REFERENCE_H_
#define SANDERLING_SUPPORT_REFERENCE_H_

#include <string>

#include "support/run_model.h"

namespace sanderling {

// The first output of one ONNX operator, beyond the reach of any rule. Arithmetic is done by plain
// loops that share no code with the kernels; anything else runs as a model of that one node.
Tensor Reference(const std::string& op_type, const Tensors& inputs,
                 const AttributeList& attributes);

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_REFERENCE_H_
