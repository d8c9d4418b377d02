// What lies between DequantizeLinear and QuantizeLinear is done on the bytes themselves.
#include <numeric>
#include <unordered_map>

#include "ops/elementwise/elementwise.h"
#include "ops/integer/byte_maps.h"
#include "ops/integer/quantize.h"
#include "ops/movement/concat.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"
#include "optimize/rules/quantized_wires.h"

namespace sanderling {
namespace {

// Activations that exporters spell out have a handful of nodes; this bounds the search.
constexpr size_t kMaxTabulatedNodes = 16;

// `node` again, with another input 0.
Wire Redone(Patch& patch, const Node& node, Wire x) {
  Wires inputs = node.inputs;
  inputs[0] = x;
  return patch.Add(node.op, inputs);
}

void SelectBytes(const Node& node, Patch& patch) {
  if (!node.op->selects_from(0) || node.op->selects_from(1) || !DequantizedFrom(node.input(0)))
    return;
  const Node& dequantize = *node.input(0)->producer;
  Wires inputs = node.inputs;
  inputs[0] = dequantize.input(0);
  const Wires outputs = patch.AddNode(node.op, inputs);
  patch.set_origin(dequantize.origin);
  for (size_t i = 0; i < outputs.size(); ++i) {
    patch.Replace(node.outputs[i], Redone(patch, dequantize, outputs[i]));
  }
}

// Weights with a scale for each channel, which a product reads transposed.
void TransposeChannels(const Node& node, Patch& patch) {
  const auto* transpose = node.As<Transpose>();
  const auto* op = transpose != nullptr ? node.input(0)->MadeBy<DequantizeLinear>() : nullptr;
  if (op == nullptr || op->block_size() != 0 || transpose->permutation().empty()) return;
  const Node& dequantize = *node.input(0)->producer;
  if (!IsConstant(dequantize.input(0))) return;
  const Shape inverse = Inverse(transpose->permutation());
  const Wire bytes = Redone(patch, node, dequantize.input(0));
  patch.Replace(node.output(),
                patch.Add(op->Along(inverse[ResolveAxis(op->axis(), inverse.size())]),
                          {bytes, dequantize.input(1), dequantize.input(2)}));
}

// This brings a QuantizeLinear, and its clamp, next to the convolution before it.
void QuantizeBeforeTranspose(const Node& node, Patch& patch) {
  if (!QuantizedTo(node.output())) return;
  const Wire moved = WithoutClamp(node.input(0)).source;
  if (moved->MadeBy<Transpose>() == nullptr || !HasOneUse(moved)) return;
  Wire x = moved->producer->input(0);
  if (moved != node.input(0)) x = Redone(patch, *node.input(0)->producer, x);
  x = Redone(patch, node, x);
  patch.set_origin(moved->producer->origin);
  patch.Replace(node.output(), Redone(patch, *moved->producer, x));
}

void SkipRoundTrip(const Node& node, Patch& patch) {
  const std::optional<ByteCoding> coding = QuantizedTo(node.output());
  if (coding && coding == DequantizedFrom(node.input(0))) {
    patch.Replace(node.output(), node.input(0)->producer->input(0));
  }
}

void ConcatenateBytes(const Node& node, Patch& patch) {
  if (!QuantizedTo(node.output()) || node.input(0)->MadeBy<Concat>() == nullptr) return;
  const Node& concat = *node.input(0)->producer;
  Wires parts;
  for (const Wire part : concat.inputs) {
    if (!DequantizedFrom(part)) return;
    parts.push_back(Redone(patch, node, part));
  }
  patch.Consume(concat);
  patch.set_origin(concat.origin);
  patch.Replace(node.output(), patch.Add(concat.op, parts));
}

// Makes the element-wise nodes behind a wire again, on all 256 bytes.
class Tabulation {
 public:
  explicit Tabulation(Patch& patch) : patch_(patch) {}

  // The one tensor of bytes that they depend on.
  Wire source() const { return source_; }

  // Null if `wire` depends on anything else.
  Wire Of(Wire wire) {
    if (IsConstant(wire)) return wire->fact.count() == 1 ? Reshaped(patch_, wire, Ints{}) : nullptr;
    if (const auto found = made_.find(wire); found != made_.end()) return found->second;
    if (made_.size() >= kMaxTabulatedNodes) return nullptr;
    Wire& made = made_[wire];
    return made = DequantizedFrom(wire) ? OfSource(*wire->producer) : OfFunction(wire);
  }

 private:
  Wire OfSource(const Node& dequantize) {
    if (source_ != nullptr && source_ != dequantize.input(0)) return nullptr;
    source_ = dequantize.input(0);
    const Tensor bytes(source_->fact.type(), {256});
    std::iota(bytes.data<uint8_t>(), bytes.data<uint8_t>() + bytes.count(), uint8_t{0});
    return Redone(patch_, dequantize, patch_.Constant(bytes));
  }

  Wire OfFunction(Wire wire) {
    if (!HoldsFloat32(wire) || wire->producer == nullptr || !wire->producer->op->is_elementwise())
      return nullptr;
    Wires inputs;
    for (const Wire input : wire->producer->inputs) {
      inputs.push_back(Of(input));
      if (inputs.back() == nullptr) return nullptr;
    }
    return patch_.Add(wire->producer->op, inputs);
  }

  Patch& patch_;
  Wire source_ = nullptr;
  std::unordered_map<Wire, Wire> made_;
};

void Tabulate(const Node& node, Patch& patch) {
  if (!QuantizedTo(node.output())) return;
  Tabulation tabulation(patch);
  const Wire values = tabulation.Of(node.input(0));
  const Wire source = tabulation.source();
  // A constant with one element may still add axes.
  if (values == nullptr || source == nullptr || IsConstant(source) || !source->fact.has_rank() ||
      source->fact.rank() != node.output()->fact.rank()) {
    return;
  }
  const Wire table = Redone(patch, node, values);
  patch.set_origin(node.input(0)->producer->origin);
  patch.Replace(node.output(), patch.Add<ByteTable>({source, table}));
}

void CombineInBytes(const Node& node, Patch& patch) {
  const std::optional<ByteCoding> result = QuantizedTo(node.output());
  if (!result) return;
  const Clamped real = WithoutClamp(node.input(0));
  const auto* binary = real.source->MadeBy<Binary>();
  if (binary == nullptr || !QuantizedBinary::Covers(binary->kind())) return;
  // A clamp passes on the NaN of 0 / 0, which the kernel would make its lower bound.
  if (binary->kind() == BinaryKind::kDiv && real.clamps()) return;
  const Node& producer = *real.source->producer;
  const std::optional<ByteCoding> left = DequantizedFrom(producer.input(0));
  const std::optional<ByteCoding> right = DequantizedFrom(producer.input(1));
  if (!left || !right) return;
  patch.Consume(producer);
  patch.set_origin(producer.origin);
  patch.Replace(node.output(),
                patch.Add<QuantizedBinary>(
                    {producer.input(0)->producer->input(0), producer.input(1)->producer->input(0)},
                    ByteArithmetic{binary->kind(), *left, *right, *result, real.min, real.max}));
}

}  // namespace

Rules ByteRules() {
  using enum Exactness;
  return {
      {"select-bytes", kExact, SelectBytes},
      {"select-bytes", kExact, TransposeChannels},
      {"quantize-before-transpose", kExact, QuantizeBeforeTranspose},
      {"quantize-round-trip", kExact, SkipRoundTrip},
      {"concatenate-bytes", kExact, ConcatenateBytes},
      {"byte-table", kExact, Tabulate},
      {"byte-arithmetic", kExact, CombineInBytes},
  };
}

}  // namespace sanderling
