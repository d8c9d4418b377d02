#include "gpu/lower.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "gpu/fusion.h"
#include "gpu/placement.h"
#include "gpu/rows.h"
#include "gpu/shader_op.h"
#include "gpu/transfers.h"
#include "gpu/weights.h"
#include "optimize/rule.h"

namespace sanderling::gpu {
namespace {

struct Context {
  Device& device;
  Estimates estimates;
  Weights weights;
};

// The step that a shader is named for: its skeleton, or else its dearest node.
double Prominence(const Node& node) {
  const Row& row = *RowOf(*node.op);
  return row.drive != nullptr ? 1e30 : row.price != nullptr ? row.price(node).cost : Price().cost;
}

// Where all sizes are fixed, a shader can compile while the weights are still on their way.
void CompileEarly(const Node& node) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.op->is_parameter(i) || !node.inputs[i]->fact.is_concrete()) return;
  }
  const std::vector<const Fact*> facts = node.InputFacts();
  if (!node.output()->fact.is_concrete() || node.output()->fact.count() == 0) return;
  Succeeds([&] { node.op->Prepare(Inputs(facts), node.OutputFacts()); });
}

// Copies one graph a stage at a time. A stage ends with one Download of all that the host needs of
// it.
class Lowering {
 public:
  Lowering(Graph& graph, Context& context, bool is_body)
      : graph_(graph),
        context_(context),
        is_body_(is_body),
        placement_(graph, context.estimates, is_body),
        groups_(Fuse(graph, placement_, context.estimates, context.device.capabilities())) {}

  std::unique_ptr<Graph> Run() {
    auto lowered = std::make_unique<Graph>();
    for (const Wire input : graph_.inputs())
      host_[input] = lowered->AddInput(input->fact, input->name);
    const std::vector<size_t> stages = placement_.Stages();
    std::vector<std::vector<const Node*>> nodes_by_stage;
    for (const Node* node : graph_.Sorted()) {
      nodes_by_stage.resize(std::max(nodes_by_stage.size(), stages[node->id] + 1));
      nodes_by_stage[stages[node->id]].push_back(node);
    }
    for (const std::vector<const Node*>& nodes : nodes_by_stage) {
      Wires wanted;
      for (const Node* node : nodes) {
        placement_.is_on_gpu(*node) ? AddForGpu(*node, wanted) : AddForCpu(*node);
      }
      AddDownload(wanted);
    }
    Wires outputs = graph_.outputs();
    for (Wire& output : outputs) output = OnHost(output);
    lowered->Complete(std::move(builder_), outputs);
    return lowered;
  }

 private:
  bool IsMadeOnGpu(Wire wire) const {
    return wire->producer != nullptr && placement_.is_on_gpu(*wire->producer);
  }

  Wire OnHost(Wire wire) {
    if (wire == nullptr) return nullptr;
    Wire& copy = host_[wire];
    if (copy == nullptr)
      Builder::Name(copy = builder_.Constant(*wire->fact.constant()), wire->name);
    return copy;
  }

  Wire OnDevice(Wire wire) {
    if (!device_.contains(wire)) {
      builder_.set_origin({"Upload", wire->name});
      device_[wire] = builder_.Add(std::make_shared<Upload>(context_.device), {OnHost(wire)});
    }
    return device_[wire];
  }

  void AddForCpu(const Node& node) {
    Wires inputs = node.inputs;
    for (Wire& input : inputs) {
      input = ReadsOnlySizes(node) && IsMadeOnGpu(input) ? device_[input] : OnHost(input);
    }
    Bodies bodies;
    for (size_t i = 0; i < node.bodies.size(); ++i) {
      Graph& body = graph_.body(node, i);
      bodies.push_back(body.fault() ? Copy(body)
                                    : Lowering(body, context_, /*is_body=*/true).Run());
    }
    Origin origin = node.origin;
    origin.why_on_cpu = placement_.reason(node);
    builder_.set_origin(std::move(origin));
    const Wires outputs = builder_.AddNode(node.op, inputs, std::move(bodies), node.capture_count);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Builder::Name(host_[node.outputs[i]] = outputs[i], node.outputs[i]->name);
    }
  }

  void AddForGpu(const Node& node, Wires& wanted) {
    for (const Wire value : node.outputs) {
      const auto group = groups_.find(value);
      if (group == groups_.end()) continue;
      const Wire stored = group->second.empty() ? AddView(node) : AddShader(group->second);
      device_[value] = stored;
      const auto is_on_host = [&](const Use& use) {
        return use.node == nullptr || placement_.ReadsOnHost(use);
      };
      if (std::ranges::any_of(value->uses, is_on_host)) {
        wanted.push_back(value);
      } else {
        Builder::Name(stored, value->name);
      }
    }
  }

  Wire AddView(const Node& node) {
    Wires inputs = node.inputs;
    for (size_t i = 0; i < inputs.size(); ++i)
      inputs[i] = i == 0 ? OnDevice(inputs[i]) : OnHost(inputs[i]);
    builder_.set_origin(node.origin);
    return builder_.Add(node.op, inputs);
  }

  Step StepFor(Wire wire, bool is_parameter) const {
    Step step{.at_load = is_parameter ? wire->fact : wire->fact.Like()};
    if (is_parameter) return step;
    for (const Dim size : wire->fact.dims()) step.typical.push_back(context_.estimates.Of(size));
    return step;
  }

  Wire AddShader(const Wires& members) {
    Recipe recipe;
    Wires inputs;
    uint32_t parameters = 0;
    std::unordered_map<Wire, size_t> steps;
    const auto operand = [&](Wire wire, bool is_parameter) {
      if (wire == nullptr) return Step::kOmitted;
      if (!is_parameter && steps.contains(wire)) return steps[wire];
      Step step = StepFor(wire, is_parameter);
      if (const Tensor* constant = wire->fact.constant(); constant == nullptr) {
        step.input = inputs.size();
        parameters |= (is_parameter ? 1u : 0u) << inputs.size();
        inputs.push_back(is_parameter ? OnHost(wire) : OnDevice(wire));
      } else if (!is_parameter) {
        step.constant = IsUniform(wire) ? *constant : context_.weights.Store(*constant);
      }
      if (!is_parameter) steps[wire] = recipe.size();
      recipe.push_back(std::move(step));
      return recipe.size() - 1;
    };
    Wire main = members.back();
    for (const Wire member : std::views::reverse(members)) {
      const Node& node = *member->producer;
      Step step = StepFor(member, /*is_parameter=*/false);
      step.op = node.op;
      step.output = member->index;
      step.origin = node.origin;
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        step.operands.push_back(operand(node.inputs[i], node.op->is_parameter(i)));
      }
      steps[member] = recipe.size();
      recipe.push_back(std::move(step));
      if (Prominence(node) > Prominence(*main->producer)) main = member;
    }
    builder_.set_origin(main->producer->origin);
    const Wire result = builder_.Add(
        std::make_shared<ShaderOp>(std::move(recipe), steps[main], parameters, context_.device),
        inputs);
    if (result->producer != nullptr) CompileEarly(*result->producer);
    return result;
  }

  // The output of the model that `value` is, if the host has no other use for it.
  std::optional<size_t> OnlyOutput(Wire value) const {
    std::optional<size_t> output;
    for (const Use& use : value->uses) {
      if (use.node != nullptr && !placement_.ReadsOnHost(use)) continue;
      if (is_body_ || use.node != nullptr || output) return std::nullopt;
      output = use.input;
    }
    return output;
  }

  void AddDownload(const Wires& wanted) {
    if (wanted.empty()) return;
    Wires sources;
    std::vector<std::optional<size_t>> outputs;
    for (const Wire value : wanted) {
      sources.push_back(device_[value]);
      outputs.push_back(OnlyOutput(value));
    }
    builder_.set_origin({"Download"});
    const Wires copies =
        builder_.AddNode(std::make_shared<Download>(context_.device, std::move(outputs)), sources);
    for (size_t i = 0; i < wanted.size(); ++i)
      Builder::Name(host_[wanted[i]] = copies[i], wanted[i]->name);
  }

  Graph& graph_;
  Context& context_;
  bool is_body_;
  Placement placement_;
  Groups groups_;
  Builder builder_;
  // The wires of the new graph for those of the old.
  std::unordered_map<Wire, Wire> host_;
  std::unordered_map<Wire, Wire> device_;
};

}  // namespace

std::unique_ptr<Graph> Lower(std::unique_ptr<Graph> graph, Device& device, bool is_decoder) {
  Context context{device, Estimates(*graph, is_decoder), Weights(device)};
  return Lowering(*graph, context, /*is_body=*/false).Run();
}

bool AcceptsDeviceTensor(Wire input) {
  return std::ranges::all_of(input->uses, [](const Use& use) {
    return use.node != nullptr && (use.node->As<Upload>() != nullptr || ReadsOnlySizes(*use.node));
  });
}

}  // namespace sanderling::gpu
