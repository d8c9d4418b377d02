// Element-wise nodes become steps of the kernel that makes their operand.
#include "ops/elementwise/elementwise.h"
#include "ops/elementwise/fused_steps.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"

namespace sanderling {
namespace {

using Form = EpilogueStep::Form;

// The operator that makes `wire`, if it has room for another step and nothing else needs `wire`.
const FusingOp* OpenProducer(Wire wire) {
  if (wire->producer == nullptr || wire->index != 0 || !HasOneUse(wire) || !HoldsFloat32(wire))
    return nullptr;
  const auto* op = dynamic_cast<const FusingOp*>(wire->producer->op.get());
  const bool is_open = op != nullptr && wire->producer->outputs.size() == 1 &&
                       op->fused().step_count < Epilogue::kMaxSteps;
  return is_open ? op : nullptr;
}

std::optional<Form> FormOf(const Fact& operand, const Fact& result) {
  if (!BroadcastsInto(operand, result)) return std::nullopt;
  if (operand.count() == 1) return Form::kScalar;
  if (!operand.has_rank() || !result.has_rank()) return std::nullopt;
  if (operand.count() == operand.dim(-1) && operand.dim(-1) == result.dim(-1))
    return Form::kPerColumn;
  if (operand.count() == result.count()) return Form::kPerElement;
  return std::nullopt;
}

// Replaces `node` with the producer of `result`, under `epilogue`.
void Fuse(const Node& node, Wire result, const Epilogue& epilogue, Wire operand, Patch& patch) {
  const FusingOp& op = *OpenProducer(result);
  Wires inputs = result->producer->inputs;
  if (inputs.size() < op.own_inputs()) inputs.resize(op.own_inputs());
  if (operand != nullptr) inputs.push_back(operand);
  patch.set_origin(result->producer->origin);
  patch.Replace(node.output(), patch.Add(op.WithFused(epilogue), inputs));
}

void AppendFunction(Epilogue& epilogue, UnaryFunction function) {
  EpilogueStep* last = epilogue.step_count > 0 ? &epilogue.steps[epilogue.step_count - 1] : nullptr;
  const bool adds_to_scaling = function.kind == UnaryKind::kAffine && function.alpha == 1 &&
                               last != nullptr && last->form == Form::kUnary &&
                               last->unary.kind == UnaryKind::kAffine && last->unary.beta == 0;
  if (adds_to_scaling) {
    last->unary.beta = function.beta;
  } else {
    epilogue.steps[epilogue.step_count++] = {.unary = function};
  }
}

void FuseUnary(const Node& node, Patch& patch) {
  const auto* unary = node.As<Unary>();
  const FusingOp* op = unary != nullptr ? OpenProducer(node.input(0)) : nullptr;
  if (op == nullptr || !HoldsFloat32(node.output())) return;
  Epilogue epilogue = op->fused();
  const UnaryFunction function = unary->function();
  if (function.kind == UnaryKind::kRelu && !op->has_fused()) {
    epilogue.min = 0;
  } else if (function.kind == UnaryKind::kClamp && !op->has_fused()) {
    epilogue.min = function.alpha;
    epilogue.max = function.beta;
  } else {
    AppendFunction(epilogue, function);
  }
  Fuse(node, node.input(0), epilogue, nullptr, patch);
}

void FuseBinary(const Node& node, Patch& patch) {
  const auto* binary = node.As<Binary>();
  if (binary == nullptr || !HoldsFloat32(node.output())) return;
  const BinaryKind kind = binary->kind();
  for (size_t side = 0; side < 2; ++side) {
    const Wire result = node.input(side);
    const Wire operand = node.input(1 - side);
    const FusingOp* op = OpenProducer(result);
    const std::optional<Form> form =
        op != nullptr ? FormOf(operand->fact, result->fact) : std::nullopt;
    if (!form) continue;
    Epilogue epilogue = op->fused();
    const std::optional<float> number = SplatValue(operand);
    if (number && (kind == BinaryKind::kAdd || kind == BinaryKind::kMul)) {
      const bool adds = kind == BinaryKind::kAdd;
      AppendFunction(epilogue, {UnaryKind::kAffine, adds ? 1 : *number, adds ? *number : -0.0f});
      return Fuse(node, result, epilogue, nullptr, patch);
    }
    epilogue.steps[epilogue.step_count++] = {
        .form = *form, .binary = kind, .operand_first = side == 1};
    return Fuse(node, result, epilogue, operand, patch);
  }
}

}  // namespace

Rules EpilogueRules() {
  return {
      {"function-into-epilogue", Exactness::kRounding, FuseUnary},
      {"operand-into-epilogue", Exactness::kRounding, FuseBinary},
  };
}

}  // namespace sanderling
