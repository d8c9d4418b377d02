#include "onnx/decoder_graph.h"

#include <algorithm>
#include <initializer_list>

#include "base/error.h"
#include "onnx/decode.h"
#include "onnx/readers.h"

namespace sanderling {
namespace {

using enum Readers::Verdict;

constexpr std::string_view kGroupQuery = "GroupQueryAttention";
// Its inputs.
enum : uint8_t { kPastKey = 3, kPastValue, kLastPlaces, kTotalLength, kCosines };

bool IsOneOf(const onnx::NodeProto& node, std::initializer_list<std::string_view> operators) {
  return std::ranges::count(operators, node.op_type()) > 0;
}

int64_t IntOf(const onnx::NodeProto& node, std::string_view name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return found == node.attribute().end() ? 0 : found->i();
}

bool TakesPadding(const onnx::GraphProto& graph, const ModelInfo& info) {
  const Readers readers(graph);
  const auto only_counts = [](const onnx::NodeProto& node, int input) {
    if (node.op_type() == kGroupQuery) {
      return input == kLastPlaces || input == kTotalLength ? kAccepted : kRefused;
    }
    return IsOneOf(node, {"Cast", "Gather", "ReduceMax", "ReduceSum", "Reshape", "Shape", "Squeeze",
                          "Sub"})
               ? kPassedOn
               : kRefused;
  };
  // The length of the mask may give the size of the cache, but not the place in it.
  const auto sizes_only = [&](const onnx::NodeProto& node, int input) {
    return node.op_type() == kGroupQuery && input == kLastPlaces ? kRefused
                                                                 : only_counts(node, input);
  };
  const auto attends = [](const onnx::NodeProto& node, int input) {
    return node.op_type() == kGroupQuery && (input == kPastKey || input == kPastValue) ? kAccepted
                                                                                       : kRefused;
  };
  const auto is_padded = [&](const onnx::NodeProto& node, int input) {
    if (node.op_type() != "Shape") return only_counts(node, input);
    return node.output_size() == 1 && readers.AllAccept(node.output(0), sizes_only) ? kAccepted
                                                                                    : kRefused;
  };
  bool has_cache = false;
  for (const Port& input : info.inputs) {
    if (!input.name.starts_with("past_key_values")) continue;
    if (!readers.AllAccept(input.name, attends)) return false;
    has_cache = true;
  }
  return has_cache && std::ranges::count(info.inputs, "attention_mask", &Port::name) > 0 &&
         readers.AllAccept("attention_mask", is_padded);
}

// The name of a node's table of cosines, if it has one with a row for each position.
std::string_view CosinesOf(const onnx::NodeProto& node) {
  int input = node.input_size();
  if (node.op_type() == kGroupQuery && IntOf(node, "do_rotary") != 0) input = kCosines;
  if (IsOneOf(node, {"RotaryEmbedding", "MRotaryEmbedding"}))
    input = node.domain() == "com.microsoft" ? 2 : 1;
  return input < node.input_size() ? std::string_view(node.input(input)) : "";
}

std::string AddIndex(onnx::GraphProto& graph, int64_t value) {
  onnx::TensorProto& tensor = *graph.add_initializer();
  tensor.set_name(Format("{} {}", SkippedLogits().name, graph.initializer_size()));
  tensor.set_data_type(onnx::TensorProto::INT64);
  tensor.add_dims(1);
  tensor.add_int64_data(value);
  return tensor.name();
}

std::string AddNode(onnx::GraphProto& graph, const char* op,
                    std::initializer_list<std::string> inputs) {
  onnx::NodeProto& node = *graph.add_node();
  node.set_op_type(op);
  node.set_name(SkippedLogits().name);
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(Format("{} {}{}", node.name(), op, graph.node_size()));
  return node.output(0);
}

// The optimiser moves the Slice before the last product, but not into the branches of a merged
// decoder.
void SkipLogits(onnx::GraphProto& graph, int output) {
  const std::string logits = graph.output(output).name();
  const bool is_read = std::ranges::any_of(graph.node(), [&](const onnx::NodeProto& node) {
    return std::ranges::count(node.input(), logits) > 0;
  });
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    const auto place = std::ranges::find(node.output(), logits);
    if (is_read || node.op_type() != "If" || place == node.output().end()) continue;
    const auto index = static_cast<int>(place - node.output().begin());
    for (onnx::AttributeProto& branch : *node.mutable_attribute()) {
      if (index < branch.g().output_size()) SkipLogits(*branch.mutable_g(), index);
    }
    return;
  }
  const std::string sizes = AddNode(graph, "Shape", {SkippedLogits().name});
  const std::string count =
      AddNode(graph, "Slice", {sizes, AddIndex(graph, 0), AddIndex(graph, 1)});
  graph.mutable_output(output)->set_name(
      AddNode(graph, "Slice", {logits, count, AddIndex(graph, INT64_MAX), AddIndex(graph, -2)}));
}

bool IsDecoder(const ModelInfo& info) {
  const auto has = [](const std::vector<Port>& ports, std::string_view part) {
    return std::ranges::any_of(
        ports, [&](const Port& port) { return port.name.find(part) != std::string::npos; });
  };
  return has(info.inputs, "input_ids") && has(info.outputs, "logits") &&
         has(info.outputs, "present");
}

}  // namespace

std::optional<DecoderTraits> PrepareDecoder(onnx::ModelProto& model, const ModelInfo& info) {
  if (!IsDecoder(info)) return std::nullopt;
  onnx::GraphProto& graph = *model.mutable_graph();
  DecoderTraits traits{.takes_padding = TakesPadding(graph, info)};
  std::unordered_set<std::string_view> tables;
  for (const onnx::NodeProto& node : graph.node()) {
    tables.insert(CosinesOf(node));
    if (node.op_type() != kGroupQuery || IntOf(node, "sliding_window_cache") == 0) continue;
    for (int input = kPastKey; input <= kPastValue && input < node.input_size(); ++input) {
      traits.windows.emplace_back(node.input(input), IntOf(node, "local_window_size"));
    }
  }
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    if (!tables.contains(tensor.name()) || tensor.dims_size() != 2) continue;
    if (traits.max_positions == 0 || tensor.dims(0) < traits.max_positions)
      traits.max_positions = tensor.dims(0);
  }

  const auto logits = std::ranges::find(info.outputs, "logits", &Port::name);
  // Before opset 10 a Slice has constant bounds.
  const bool has_slice = std::ranges::any_of(
      info.opsets, [](const auto& opset) { return opset.first.empty() && opset.second >= 10; });
  traits.skips_logits = has_slice && logits != info.outputs.end() &&
                        logits->fact.dims().size() == 3 && !logits->fact.dim(1).is_integer();
  if (traits.skips_logits) SkipLogits(graph, static_cast<int>(logits - info.outputs.begin()));
  return traits;
}

Port SkippedLogits() {
  // The model's own symbols count from 0.
  return {"(skipped logits)",
          Fact(ElementType::kUint8, {Dim::Symbol("skipped_logits", INT32_MAX), 0})};
}

std::unordered_set<const onnx::TensorProto*> PlainWeights(const onnx::GraphProto& graph) {
  constexpr size_t kLeastBytes = 16 * 1024;
  const auto multiplies_or_gathers = [](const onnx::NodeProto& node, int input) {
    if (IsOneOf(node, {"Reshape", "Transpose"})) return input == 0 ? kPassedOn : kRefused;
    // The scales of blocks are input 2, and a fifth input would reorder them.
    const bool is_weight =
        node.op_type() == "MatMulNBits"
            ? (input == 1 || input == 2) && (node.input_size() < 5 || node.input(4).empty())
        : node.op_type() == "GatherBlockQuantized" ? input == 0 || input == 2
        : node.op_type() == "QMoE"                 ? input >= 2 && input <= 9 && input % 3 != 1
                                   : node.op_type() == (input == 0 ? "Gather" : "MatMul");
    return is_weight ? kAccepted : kRefused;
  };
  const Readers readers(graph);
  std::unordered_set<const onnx::TensorProto*> weights;
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    using enum ElementType;
    const ElementType type = ElementTypeFromCode(tensor.data_type());
    if ((type == kUint8 || type == kFloat16 || type == kFloat32) &&
        StoredSize(tensor) >= kLeastBytes &&
        readers.AllAccept(tensor.name(), multiplies_or_gathers)) {
      weights.insert(&tensor);
    }
  }
  return weights;
}

}  // namespace sanderling
