#ifndef SANDERLING_ONNX_READERS_H_
#define SANDERLING_ONNX_READERS_H_

#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/function_ref.h"
#include "onnx/onnx-ml.pb.h"

namespace sanderling {

// Who reads each value of one graph of a file.
class Readers {
 public:
  // What a node does with one of its inputs.
  enum class Verdict : uint8_t { kRefused, kAccepted, kPassedOn };

  // It refers to `graph`, which must not change.
  explicit Readers(const onnx::GraphProto& graph);

  // Whether `judge` accepts every reading of `name`, and of the outputs of the nodes that pass it
  // on. An output of the graph, or a value that a body captures, is refused.
  bool AllAccept(std::string_view name,
                 FunctionRef<Verdict(const onnx::NodeProto&, int input)> judge) const;

 private:
  struct Reading {
    const onnx::NodeProto* node;  // Null for those that are always refused.
    int input;
  };

  std::unordered_map<std::string_view, std::vector<Reading>> readings_;
};

}  // namespace sanderling

#endif  // SANDERLING_ONNX_READERS_H_
