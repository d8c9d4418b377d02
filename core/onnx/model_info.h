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

// What the nodes of a text decoder show, beyond its ports.
struct DecoderTraits {
  // Whether its graph has one more input, [count, 0], which drops the logits of so many positions.
  bool skips_logits = false;
  // Whether it only counts the ones of its mask, and only GroupQueryAttention reads its growing
  // caches. Both may then be longer than the sequence, and keep their shape from step to step.
  bool takes_padding = false;
  // The rows of its rotary tables, or 0.
  int64_t max_positions = 0;
  // The inputs that are sliding caches, with their windows.
  std::vector<std::pair<std::string, int64_t>> windows;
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
  bool is_decoder = false;
  DecoderTraits decoder;
};

// The bytes of a tensor that lie in another file.
struct ExternalRange {
  std::string tensor_name;
  std::string location;  // As the model spells it: the host decides whether it is allowed.
  uint64_t offset = 0;
  size_t length = 0;
  // Whether it is a large weight that only shaders would read, and so need not stay on the host.
  bool suits_gpu = false;
};

}  // namespace sanderling

#endif  // SANDERLING_ONNX_MODEL_INFO_H_
