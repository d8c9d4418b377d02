// Runs written models through the public Session. Including this gives all the usual test support.
#ifndef SANDERLING_SUPPORT_RUN_MODEL_H_
#define SANDERLING_SUPPORT_RUN_MODEL_H_

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "session/session.h"
#include "support/model_writer.h"
#include "support/tensors.h"

namespace sanderling {

using Tensors = std::vector<Tensor>;

std::unique_ptr<Session> Load(const ModelWriter& model,
                              OptimizationLevel level = OptimizationLevel::kAll);

// Inputs and outputs are in the model's order.
std::vector<Value> RunValues(Session& session, const std::vector<Value>& inputs);
Tensors Run(Session& session, const Tensors& inputs);
Tensors Run(const ModelWriter& model, const Tensors& inputs,
            OptimizationLevel level = OptimizationLevel::kAll);

// Runs one node, with `Tensor()` for an omitted input. It does so with its inputs declared in full,
// with symbolic sizes and without ranks, and fails the test unless the three agree. `opset` is the
// version of the operator's domain.
Tensors RunOperator(std::string_view op_type, int opset, const Tensors& inputs,
                    const AttributeList& attributes, size_t output_count);
Tensor RunOperator(std::string_view op_type, int opset, const Tensors& inputs,
                   const AttributeList& attributes = {});

// How many nodes of the optimised graph have this operator, and how often a rule fired.
int CountNodes(const Session& session, std::string_view op);
int CountNodes(const Session& session);
// With those that lowering leaves to the kernel of a convolution.
inline int CountTransposes(const Session& session) {
  return CountNodes(session, "Transpose") + CountNodes(session, "DeferredTranspose");
}
int CountFirings(const Session& session, std::string_view rule);

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_RUN_MODEL_H_
