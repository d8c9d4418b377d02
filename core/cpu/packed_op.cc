#include "cpu/packed_op.h"

#include <string>
#include <utility>
#include <vector>

namespace sanderling::cpu {
namespace {

// Its inputs are the weights, at the places that they have in their node.
class Pack final : public Op {
 public:
  explicit Pack(Packing packing) : Op("Pack"), packing_(std::move(packing)) {}

  Facts Infer(const Inputs& /*in*/) const override {
    return {Fact(ElementType::kUint8, {static_cast<int64_t>(packing_.bytes)})};
  }

  Kernel Prepare(const Inputs& /*in*/, const Facts& /*out*/) const override {
    return [this](const Call& call) { packing_.pack(call, call.out()); };
  }

 private:
  Packing packing_;
};

class PackedOp final : public Op {
 public:
  PackedOp(std::string_view name, OpPtr original, Facts weights, PreparePacked prepare)
      : Op(name),
        original_(std::move(original)),
        weights_(std::move(weights)),
        prepare_(std::move(prepare)) {}

  Facts Infer(const Inputs& in) const override {
    return original_->Infer(Inputs(OriginalInputs(in)));
  }

  Kernel Prepare(const Inputs& in, const Facts& out) const override {
    return prepare_(Inputs(OriginalInputs(in)), out);
  }

  Cost Count(const Inputs& in, const Facts& out) const override {
    return original_->Count(Inputs(OriginalInputs(in)), out);
  }

  const Op& Unpacked(std::span<const Fact*> inputs) const override {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (original_->is_weight(i)) inputs[i] = &weights_[i];
    }
    return *original_;
  }

 private:
  std::vector<const Fact*> OriginalInputs(const Inputs& in) const {
    std::vector<const Fact*> facts;
    for (size_t i = 0; i < in.size(); ++i) facts.push_back(&in[i]);
    Unpacked(facts);
    return facts;
  }

  OpPtr original_;
  Facts weights_;
  PreparePacked prepare_;
};

}  // namespace

void ReplaceWithPacked(Patch& patch, const Node& node, std::string_view name, Packing packing,
                       PreparePacked prepare, Wire operand) {
  Wires inputs = node.inputs;
  if (operand != nullptr) inputs[0] = operand;
  Wires weights(inputs.size());
  Facts facts(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!node.op->is_weight(i) || inputs[i] == nullptr) continue;
    std::swap(weights[i], inputs[i]);
    facts[i] = weights[i]->fact.Like();
  }
  // These two hold functions, which MakeOp cannot record.
  const std::string layout = packing.layout;
  inputs[1] = patch.Add(AdoptOp(new Pack(std::move(packing)), {layout}), weights);
  const Wires outputs = patch.AddNode(
      AdoptOp(new PackedOp(name, node.op, facts, std::move(prepare)), {node.op, facts}), inputs);
  for (size_t i = 0; i < outputs.size(); ++i) patch.Replace(node.outputs[i], outputs[i]);
}

}  // namespace sanderling::cpu
