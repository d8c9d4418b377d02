// Weight decay leaves a network's unused channels with parameters near 1e-40. WebAssembly cannot
// flush subnormal numbers to zero, and Intel's processors take fifty times as long over them.
#include "kernels/convolution/vanishing.h"
#include "ops/convolution/conv.h"
#include "ops/elementwise/elementwise.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using enum BinaryKind;

// Whether input `index` is a convolution's weights or bias, or a factor, shift or slope for each
// channel of a picture or a signal.
bool IsChannelParameter(const Node& node, size_t index) {
  const Wire input = node.input(index);
  if (input == nullptr || !IsConstant(input) || !HoldsFloat32(input)) return false;
  if (dynamic_cast<const Convolution*>(node.op.get()) != nullptr) return index > 0;
  const auto* binary = node.As<Binary>();
  if (binary == nullptr) return false;
  const Fact& result = node.output()->fact;
  return (binary->kind() == kMul || binary->kind() == kAdd || binary->kind() == kPRelu) &&
         result.has_rank() && result.rank() >= 3 && input->fact.rank() > 0 &&
         input->fact.count() == input->fact.dim(-1);
}

void ZeroDeadChannels(const Node& node, Patch& patch) {
  Wires inputs = node.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!IsChannelParameter(node, i)) continue;
    const Tensor& values = *inputs[i]->fact.constant();
    if (!SomeVanish(values.span<float>())) continue;
    const Tensor zeroed = values.Clone();
    ZeroVanishing(zeroed.span<float>());
    inputs[i] = patch.Constant(zeroed);
  }
  if (inputs != node.inputs) patch.Replace(node.output(), patch.Add(node.op, inputs));
}

}  // namespace

Rules DeadChannelRules() { return {{"dead-channels", Exactness::kRounding, ZeroDeadChannels}}; }

}  // namespace sanderling
