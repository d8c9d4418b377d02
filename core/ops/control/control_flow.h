// The operators that run graphs. The inputs listed for each are followed by the captures.
#ifndef SANDERLING_OPS_CONTROL_CONTROL_FLOW_H_
#define SANDERLING_OPS_CONTROL_CONTROL_FLOW_H_

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "graph/op.h"

namespace sanderling {

// Input: the condition. Body 0 runs if it holds, and body 1 if not.
class If final : public Op {
 public:
  explicit If(size_t output_count) : Op("If"), output_count_(output_count) {}

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  size_t output_count_;
};

// An operator whose body takes states from the iteration before.
class Iteration : public Op {
 public:
  // The states that enter the first iteration as the node gets them.
  struct States {
    size_t count;
    size_t first_input;   // Of the node and of the body alike.
    size_t first_result;  // Of the body.
  };

  using Op::Op;

  virtual States states() const = 0;
};

// Inputs: the trip count and the condition, each optional, then the initial states. The body maps
// (iteration, condition, states) to (condition, states, rows). Outputs: the states, the stacked
// rows.
class Loop final : public Iteration {
 public:
  // Without a single iteration, a row whose rank the body does not tell has its shape from `rows`.
  Loop(size_t state_count, std::vector<std::optional<Shape>> rows)
      : Iteration("Loop"), state_count_(state_count), rows_(std::move(rows)) {}

  States states() const override { return {state_count_, 2, 1}; }
  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  size_t state_count_;
  std::vector<std::optional<Shape>> rows_;
};

// The axis along which a Scan reads an input or writes an output.
struct ScanAxis {
  int64_t axis = 0;
  bool reversed = false;
};

struct ScanLayout {
  size_t state_count = 0;
  std::vector<ScanAxis> inputs;
  std::vector<ScanAxis> outputs;
  // Whether every tensor has a batch axis before those, and is scanned one entry at a time. The
  // optional length of each entry then follows the scanned inputs.
  bool batched = false;
};

// Inputs: the initial states, then the scanned tensors. The body maps (states, slices) to (states,
// rows). Outputs: the states, the stacked rows.
class Scan final : public Iteration {
 public:
  explicit Scan(ScanLayout layout);

  // What the body is called with, given the inputs of the node.
  Facts Arguments(const Inputs& in) const;

  States states() const override { return {layout_.batched ? 0 : layout_.state_count, 0, 0}; }
  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  ScanLayout layout_;
};

// Inputs: a sequence, then sequences of its length or tensors. The body maps an item of each
// sequence, and each tensor, to an item of each output.
class SequenceMap final : public Op {
 public:
  explicit SequenceMap(size_t input_count) : Op("SequenceMap"), input_count_(input_count) {}

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;

 private:
  size_t input_count_;
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_CONTROL_CONTROL_FLOW_H_
