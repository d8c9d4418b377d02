#ifndef SANDERLING_ONNX_MODEL_INFO_H_
#define SANDERLING_ONNX_MODEL_INFO_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "graph/fact.h"

namespace sanderling {

// An input or an output of a model, as the file declares it.
struct Port {
  std::string name;
  Fact fact;
  // For a map, or a sequence of maps; else kUndefined.
  ElementType key_type = ElementType::kUndefined;
  // An input that is also an initializer need not be fed.
  bool has_default = false;
};

// What a model says of itself.
struct ModelInfo {
  int64_t ir_version = 0;
  int64_t model_version = 0;
  std::string producer_name;
  std::string producer_version;
  std::string domain;
  std::string description;
  std::string graph_name;
  std::vector<std::pair<std::string, int64_t>> opsets;
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

// The bytes of a tensor that lie in another file.
struct ExternalRange {
  std::string tensor_name;
  std::string location;  // As the model spells it: the host decides whether it is allowed.
  uint64_t offset = 0;
  size_t length = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_ONNX_MODEL_INFO_H_
