#ifndef SANDERLING_OPS_RECURRENT_RECURRENT_H_
#define SANDERLING_OPS_RECURRENT_RECURRENT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/builder.h"
#include "kernels/recurrent/recurrent.h"

namespace sanderling {

struct RecurrentLayer {
  std::vector<Cell> directions;  // Of one kind.
  bool batch_first;
  std::optional<int64_t> hidden_size;
};

// The outputs of ONNX's RNN, GRU or LSTM for its inputs, which are float32 or float64. The weights
// are packed by a node of their own, which folding removes if they are constant.
Wires AddRecurrentLayer(Builder& builder, const RecurrentLayer& layer, Wires inputs);

}  // namespace sanderling

#endif  // SANDERLING_OPS_RECURRENT_RECURRENT_H_
