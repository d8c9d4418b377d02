#include "ops/signal/signal.h"

#include <array>
#include <span>
#include <utility>

#include "onnx/import/row.h"
#include "ops/elementwise/cast.h"
#include "ops/signal/time_warping.h"

namespace sanderling {
namespace {

Wire WidenedIfFloat(const SourceNode& node, Wire input) {
  if (input == nullptr || !IsFloat(input->fact.type())) return input;
  return ImplicitCastTo(node.builder(), input, ElementType::kFloat64);
}

// Runs `op` on the node's inputs with their floats as float64, and gives its result as `type`.
Wires InFloat64(const SourceNode& node, OpPtr op, Wires inputs, ElementType type) {
  for (Wire& input : inputs) input = WidenedIfFloat(node, input);
  return {CastTo(node.builder(), node.builder().Add(std::move(op), inputs), type)};
}

// Likewise for a transform, which takes a signal of float32 as it is.
Wires Transformed(const SourceNode& node, OpPtr op, Wires inputs) {
  const ElementType type = inputs[0]->fact.type();
  if (type != ElementType::kFloat32) return InFloat64(node, std::move(op), std::move(inputs), type);
  for (Wire& input : std::span(inputs).subspan(1)) input = WidenedIfFloat(node, input);
  return {node.builder().Add(std::move(op), inputs)};
}

Wires ImportDft(const SourceNode& node) {
  Wire axis = node.InputOrAttribute(2, "axis");
  if (axis == nullptr) axis = node.builder().Constant(Ints{-2});
  return Transformed(node, MakeOp<Dft>(node.Flag("inverse"), node.Flag("onesided")),
                     {node.input(0), node.input(1), axis});
}

Wires ImportStft(const SourceNode& node) {
  return Transformed(node, MakeOp<Stft>(node.Flag("onesided")), node.inputs());
}

Wires ImportWindow(const SourceNode& node, const std::array<double, 3>& coefficients) {
  const ElementType type = node.Type("output_datatype");
  // In float64 Blackman's peak falls just short of 1, and an integer would truncate it to 0.
  const Wires window = InFloat64(node, MakeOp<CosineWindow>(coefficients, node.Flag("periodic")),
                                 node.inputs(), IsFloat(type) ? type : ElementType::kFloat32);
  return {CastTo(node.builder(), window[0], type)};
}

Wires ImportHammingWindow(const SourceNode& node) {
  if (node.opset() < 29) return ImportWindow(node, {25.0 / 46, 21.0 / 46, 0});
  return ImportWindow(node, {node.Float("alpha"), node.Float("beta"), 0});
}

Wires ImportMelWeightMatrix(const SourceNode& node) {
  return InFloat64(node, MakeOp<MelWeightMatrix>(), node.inputs(), node.Type("output_datatype"));
}

constexpr ImportRow kRows[] = {
    {"BlackmanWindow",
     [](const SourceNode& node) { return ImportWindow(node, {0.42, 0.5, 0.08}); }},
    {"DFT", ImportDft},
    {"HammingWindow", ImportHammingWindow},
    {"HannWindow", [](const SourceNode& node) { return ImportWindow(node, {0.5, 0.5, 0}); }},
    {"MelWeightMatrix", ImportMelWeightMatrix},
    {"STFT", ImportStft},
    {"com.microsoft.DynamicTimeWarping",
     [](const SourceNode& node) { return node.Become<DynamicTimeWarping>(); }},
};

}  // namespace

ImportRows SignalImports() { return kRows; }

}  // namespace sanderling
