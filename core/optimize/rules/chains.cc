// Joins an element-wise node and the one before it into an ElementwiseChain. The driver then asks
// about that chain, and so it grows by one neighbour at a time.
#include <algorithm>
#include <optional>
#include <vector>

#include "kernels/elementwise/broadcast.h"
#include "ops/elementwise/chain.h"
#include "ops/elementwise/elementwise.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using Steps = std::vector<ChainStep>;

// Empty unless the node is element-wise from float32 to float32.
Steps StepsOf(const Node& node) {
  if (!node.op->is_elementwise() || !HoldsFloat32(node.output())) return {};
  const auto* op = dynamic_cast<const ChainableOp*>(node.op.get());
  return op != nullptr ? op->Steps() : Steps();
}

// Whether a chain would compute the elements of `part` several times each. That is only a waste, so
// where the sizes do not tell, they are taken to be equal.
bool IsRepeatedIn(const Fact& part, const Fact& whole) {
  if (!part.has_rank() || !whole.has_rank()) return false;
  for (int64_t depth = 1; depth <= whole.rank(); ++depth) {
    const bool is_single = depth > part.rank() || part.dim(-depth) == 1;
    if (is_single && whole.dim(-depth) != 1) return true;
  }
  return false;
}

// Collects the nodes of a new chain, each after those that it reads.
class ChainWriter {
 public:
  ChainWriter(const Node& first, const Node& second) : inner_(first.output()) {
    for (const Node* node : {&first, &second}) {
      for (const Wire wire : node->inputs) {
        if (wire != inner_ && NumberOf(wire) == inputs_.size()) inputs_.push_back(wire);
      }
    }
    Append(first);
    Append(second);
  }

  bool fits() const {
    return inputs_.size() <= BroadcastPlan::kMaxOperands &&
           steps_.size() <= ChainProgram::kMaxSteps;
  }
  Wire AddTo(Builder& builder) const { return builder.Add<ElementwiseChain>(inputs_, steps_); }

 private:
  size_t NumberOf(Wire input) const { return std::ranges::find(inputs_, input) - inputs_.begin(); }

  void Append(const Node& node) {
    const size_t first_result = inputs_.size() + steps_.size();
    const size_t own_inputs = node.inputs.size();
    for (ChainStep step : StepsOf(node)) {
      for (uint8_t& value : step.operands) {
        if (value >= own_inputs) {
          value = first_result + value - own_inputs;
        } else {
          value = node.inputs[value] == inner_ ? first_result - 1 : NumberOf(node.inputs[value]);
        }
      }
      steps_.push_back(step);
    }
  }

  Wire inner_;
  Wires inputs_;
  Steps steps_;
};

void FuseWithProducer(const Node& node, Patch& patch) {
  if (StepsOf(node).empty()) return;
  for (const Wire input : node.inputs) {
    const Node* producer = input->producer;
    if (producer == nullptr || StepsOf(*producer).empty()) continue;
    const bool is_private = input->uses.size() == std::ranges::count(node.inputs, input);
    if (!is_private || IsRepeatedIn(input->fact, node.output()->fact)) continue;
    const ChainWriter chain(*producer, node);
    if (!chain.fits()) continue;
    patch.Replace(node.output(), chain.AddTo(patch));
    patch.Consume(*producer);
    return;
  }
}

}  // namespace

Rules ChainRules() { return {Rule{"elementwise-chain", Exactness::kExact, FuseWithProducer}}; }

}  // namespace sanderling
