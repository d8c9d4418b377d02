#ifndef SANDERLING_ONNX_LIBRARY_H_
#define SANDERLING_ONNX_LIBRARY_H_

#include <cstdint>
#include <string>
#include <unordered_map>

#include "onnx/import/row.h"
#include "onnx/onnx-ml.pb.h"
#include "onnx/schema.h"

namespace sanderling {

// What the operator of a node stands for: a row of the import table or a function of the model.
struct Definition {
  const ImportRow* row = nullptr;
  const Schema* schema = nullptr;  // Goes with the row.
  int opset = 0;
  const onnx::FunctionProto* function = nullptr;
};

// The operators that one model can use.
class Library {
 public:
  explicit Library(const onnx::ModelProto& model);

  const onnx::ModelProto& model() const { return model_; }

  // For a node of `enclosing`, or of the model itself if that is null. The result is empty for an
  // unsupported operator. Fails if the node's opset is missing or does not have the operator.
  Definition Define(const onnx::NodeProto& node, const onnx::FunctionProto* enclosing) const;

  // Fails, naming them all, if the model uses operators that the engine lacks. Fails also if its
  // functions recurse, or if it is too deep or too large once they are expanded.
  void CheckSupport() const;

 private:
  int OpsetOf(const std::string& domain, const onnx::FunctionProto* enclosing) const;

  const onnx::ModelProto& model_;
  std::unordered_map<std::string, const onnx::FunctionProto*> functions_;
};

Origin OriginOf(const onnx::NodeProto& node);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_LIBRARY_H_
