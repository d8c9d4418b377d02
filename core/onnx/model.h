#ifndef SANDERLING_ONNX_MODEL_H_
#define SANDERLING_ONNX_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "onnx/model_info.h"
#include "onnx/model_stream.h"

namespace onnx {
class ModelProto;
}

namespace sanderling {

using DimensionOverrides = std::vector<std::pair<std::string, int64_t>>;

// A parsed model file, from which graphs are made.
class Model {
 public:
  // Parses the finished `stream`, and fails if the model needs operators that the engine lacks.
  Model(ModelStream stream, const DimensionOverrides& overrides);
  ~Model();

  // An output that the file gives no type has a fact that `is_none`.
  const ModelInfo& info() const { return info_; }

  // The data that lies in other files. All of it must be filled in before Import.
  const std::vector<ExternalRange>& external_ranges() const { return external_ranges_; }
  // A range that `suits_gpu` may be exchanged for a copy in a GPU's memory.
  std::shared_ptr<Buffer>& ExternalData(size_t index);

  // The graph whose inputs are those of `info().inputs` for which `fed` is true. The others must
  // have defaults, which become constants. A decoder that `skips_logits` has one more. Reshape says
  // what `trusts_sizes` means.
  std::unique_ptr<Graph> Import(const std::vector<bool>& fed, bool trusts_sizes) const;

 private:
  std::unique_ptr<onnx::ModelProto> proto_;
  Payloads payloads_;  // Those of the external ranges are last.
  std::vector<ExternalRange> external_ranges_;
  ModelInfo info_;
};

}  // namespace sanderling

#endif  // SANDERLING_ONNX_MODEL_H_
