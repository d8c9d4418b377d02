#ifndef SANDERLING_OPS_RECURRENT_RECURRENT_H_
#define SANDERLING_OPS_RECURRENT_RECURRENT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/op.h"
#include "kernels/recurrent/recurrent.h"
#include "ops/packing.h"

namespace sanderling {

struct RecurrentLayer {
  std::vector<Cell> directions;  // Of one kind.
  bool batch_first;
  std::optional<int64_t> hidden_size;
};

// ONNX's RNN, GRU or LSTM, of float32 or float64.
class Recurrent final : public Op {
 public:
  enum Input : uint8_t {
    kX,
    kInputWeights,
    kStateWeights,
    kBiases,
    kLengths,
    kFirstState,
    kFirstMemory,
    kPeepholes,
  };

  explicit Recurrent(RecurrentLayer layer);

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;

  // The parts of the kernel. Weights of float64 are not packed.
  static Packing PackingFor(const Inputs& in);
  Kernel OnPacked(const Inputs& in, const Fact& y) const;

 private:
  int64_t gates() const { return static_cast<int64_t>(layer_.directions[0].gates()); }
  size_t StateOffset(const RecurrenceShape& shape, size_t direction) const;
  void Start(const Call& call, const RecurrenceShape& shape) const;
  template <class T>
  void Run(const Call& call, const RecurrenceShape& shape) const;

  RecurrentLayer layer_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_RECURRENT_RECURRENT_H_
