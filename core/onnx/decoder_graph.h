// What generation needs of a text decoder's graph.
#ifndef SANDERLING_ONNX_DECODER_GRAPH_H_
#define SANDERLING_ONNX_DECODER_GRAPH_H_

#include <optional>
#include <unordered_set>

#include "onnx/model_info.h"
#include "onnx/onnx-ml.pb.h"

namespace sanderling {

// Nothing, unless the model takes token ids and gives logits and a cache. If it `skips_logits`, its
// nodes now read SkippedLogits.
std::optional<DecoderTraits> PrepareDecoder(onnx::ModelProto& model, const ModelInfo& info);
Port SkippedLogits();

// The large initializers that only products and gathers read, and which no rule would change.
std::unordered_set<const onnx::TensorProto*> PlainWeights(const onnx::GraphProto& graph);

}  // namespace sanderling

#endif  // SANDERLING_ONNX_DECODER_GRAPH_H_
