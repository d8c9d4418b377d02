#include "ops/control/control_flow.h"

#include "onnx/import/row.h"
#include "ops/movement/views.h"

namespace sanderling {
namespace {

Wires ImportIf(const SourceNode& node) {
  return node.AddWithBodies(MakeOp<If>(node.GraphOutputCount("then_branch")), node.inputs(),
                            {{"then_branch", {}}, {"else_branch", {}}});
}

// The counter and the condition are scalars, but a body that declares one as a vector gets it so.
bool IsDeclaredVector(const SourceNode& node, size_t input) {
  const std::optional<Shape> shape = node.GraphInputShape("body", input);
  return shape && shape->size() == 1;
}

Wires ImportLoop(const SourceNode& node) {
  Wires inputs = node.inputs();
  if (inputs.size() < 2) inputs.resize(2);
  if (IsDeclaredVector(node, 1)) {
    Builder& builder = node.builder();
    if (inputs[1] == nullptr) inputs[1] = builder.Constant(Tensor::Scalar(true));
    inputs[1] = Reshaped(builder, inputs[1], Ints{-1});
  }
  Facts arguments{Fact(ElementType::kInt64, IsDeclaredVector(node, 0) ? Dims{1} : Dims()),
                  Fact::Unranked(ElementType::kBool)};
  for (size_t i = 2; i < inputs.size(); ++i) {
    Require(inputs[i] != nullptr, "state {} has no initial value", i - 2);
    // A state may change its shape from one iteration to the next.
    const Fact& initial = inputs[i]->fact;
    arguments.push_back(initial.is_tensor()
                            ? Fact::Unranked(initial.type()).AsOptional(initial.is_optional())
                            : initial);
  }
  const size_t results = node.GraphOutputCount("body");
  Require(results > 0, "the body gives no condition");
  std::vector<std::optional<Shape>> rows;
  const size_t states = inputs.size() - 2;
  Require(results > states, "there are {} states but only {} outputs", states, results - 1);
  for (size_t i = 1 + states; i < results; ++i) rows.push_back(node.GraphOutputShape("body", i));
  return node.AddWithBodies(MakeOp<Loop>(states, rows), inputs, {{"body", arguments}});
}

std::vector<ScanAxis> ScanAxes(const SourceNode& node, size_t count, std::string_view axes_name,
                               std::string_view directions_name) {
  const Ints axes = node.IntList(axes_name);
  const Ints directions = node.IntList(directions_name);
  Require(
      (axes.empty() || axes.size() == count) && (directions.empty() || directions.size() == count),
      "{} and {} must have {} elements", axes_name, directions_name, count);
  std::vector<ScanAxis> result(count);
  for (size_t i = 0; i < count; ++i) {
    result[i] = {axes.empty() ? 0 : axes[i], !directions.empty() && directions[i] != 0};
  }
  return result;
}

Wires ImportScan(const SourceNode& node) {
  ScanLayout layout{.batched = node.opset() < 9};
  Wires inputs(node.inputs().begin() + (layout.batched ? 1 : 0), node.inputs().end());
  const int64_t scanned = node.Int("num_scan_inputs");
  Require(scanned >= 1 && scanned <= std::ssize(inputs), "num_scan_inputs is {}, with {} inputs",
          scanned, inputs.size());
  layout.state_count = inputs.size() - scanned;
  const size_t results = node.GraphOutputCount("body");
  Require(results >= layout.state_count, "the body gives {} outputs for {} states", results,
          layout.state_count);
  layout.inputs = ScanAxes(node, scanned, "scan_input_axes",
                           layout.batched ? "directions" : "scan_input_directions");
  layout.outputs =
      ScanAxes(node, results - layout.state_count, "scan_output_axes", "scan_output_directions");

  std::vector<const Fact*> facts;
  for (const Wire input : inputs) facts.push_back(&input->fact);
  if (layout.batched) inputs.push_back(node.input(0));
  return node.AddWithBodies(MakeOp<Scan>(layout), inputs,
                            {{"body", Scan(layout).Arguments(Inputs(facts))}});
}

Wires ImportSequenceMap(const SourceNode& node) {
  Facts arguments;
  for (const Wire input : node.inputs()) {
    const Fact& fact = input->fact;
    arguments.push_back(fact.is_tensor() ? fact.Like() : Fact::Unranked(fact.type()));
  }
  return node.AddWithBodies(MakeOp<SequenceMap>(arguments.size()), node.inputs(),
                            {{"body", arguments}});
}

constexpr ImportRow kRows[] = {
    {"If", ImportIf},
    {"Loop", ImportLoop},
    {"Scan", ImportScan},
    {"SequenceMap", ImportSequenceMap},
};

}  // namespace

ImportRows ControlFlowImports() { return kRows; }

}  // namespace sanderling
