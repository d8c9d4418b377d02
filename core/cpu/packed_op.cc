#include "cpu/packed_op.h"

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

  std::optional<std::string> Attributes() const override { return packing_.layout; }

 private:
  Packing packing_;
};

class PackedOp final : public Op {
 public:
  PackedOp(std::string_view name, const Node& node, PreparePacked prepare)
      : Op(name), original_(node.op), prepare_(std::move(prepare)) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool is_packed = node.op->is_weight(i) && node.inputs[i] != nullptr;
      weights_.push_back(is_packed ? node.inputs[i]->fact.Like() : Fact());
    }
  }

  Facts Infer(const Inputs& in) const override { return original_->Infer(Inputs(Unpacked(in))); }

  Kernel Prepare(const Inputs& in, const Facts& out) const override {
    return prepare_(Inputs(Unpacked(in)), out);
  }

  Cost Count(const Inputs& in, const Facts& out) const override {
    return original_->Count(Inputs(Unpacked(in)), out);
  }

 private:
  std::vector<const Fact*> Unpacked(const Inputs& in) const {
    std::vector<const Fact*> facts;
    for (size_t i = 0; i < in.size(); ++i) {
      facts.push_back(original_->is_weight(i) ? &weights_[i] : &in[i]);
    }
    return facts;
  }

  OpPtr original_;
  Facts weights_;
  PreparePacked prepare_;
};

}  // namespace

void ReplaceWithPacked(Patch& patch, const Node& node, std::string_view name, Packing packing,
                       PreparePacked prepare) {
  Wires inputs = node.inputs;
  Wires weights(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (node.op->is_weight(i)) std::swap(weights[i], inputs[i]);
  }
  inputs[1] = patch.Add<Pack>(weights, std::move(packing));
  const Wires outputs = patch.AddNode(MakeOp<PackedOp>(name, node, std::move(prepare)), inputs);
  for (size_t i = 0; i < outputs.size(); ++i) patch.Replace(node.outputs[i], outputs[i]);
}

}  // namespace sanderling::cpu
