#include "optimize/folder.h"

#include <algorithm>
#include <utility>

#include "graph/evaluate.h"
#include "optimize/node_key.h"
#include "optimize/queries.h"
#include "optimize/rule.h"

namespace sanderling {
namespace {

// One fold may double its inputs, as widening float16 does, and add this much: an attention mask
// for 1,024 tokens. Larger dequantised weights and filled tensors are made at run time.
constexpr int64_t kSlackOfOneFold = 4 << 20;
// All folds together may add as much as the weights take, and eight such masks.
constexpr int64_t kSlackOfModel = 8 * kSlackOfOneFold;

int64_t ByteSize(const Fact& fact) {
  return static_cast<int64_t>(fact.shape().Count()) * static_cast<int64_t>(ByteWidth(fact.type()));
}

bool IsComputable(const Node& node) {
  return node.bodies.empty() && !node.op->is_random() && !node.op->is_on_device() &&
         std::ranges::all_of(node.inputs,
                             [](Wire in) { return in == nullptr || IsConstant(in); }) &&
         std::ranges::all_of(node.outputs, [](Wire out) { return out->fact.is_tensor(); });
}

}  // namespace

Folder::Folder() : budget_(kSlackOfModel) {}

Folder::~Folder() = default;

void Folder::Credit(const Graph& graph) {
  for (const Node* node : graph.Sorted()) {
    for (const Wire input : node->inputs) {
      if (IsConstant(input)) budget_ += ByteSize(input->fact) / std::ssize(input->uses);
    }
  }
}

void Folder::Fold(const Node& node, bool required, Patch& patch) {
  if (!IsComputable(node)) return;

  int64_t read = 0;
  int64_t freed = 0;
  for (const Wire input : node.inputs) {
    if (input == nullptr) continue;
    read += ByteSize(input->fact);
    if (HasOneUse(input)) freed += ByteSize(input->fact);
  }
  const int64_t allowed = std::min(2 * read + kSlackOfOneFold, budget_ + freed);

  int64_t written = 0;
  for (const Wire output : node.outputs) {
    if (output->fact.is_concrete()) written += ByteSize(output->fact);
  }
  if (!required && written > allowed) return;

  // The size of a result such as NonZero's shows only now.
  const std::vector<Value> values = Compute(node);
  written = 0;
  for (const Value& value : values) written += static_cast<int64_t>(value.tensor().byte_size());
  if (values.empty() || (!required && written > allowed)) return;

  if (!required) budget_ -= written - freed;
  for (size_t i = 0; i < values.size(); ++i) {
    patch.Replace(node.outputs[i], patch.Constant(values[i].tensor()));
  }
}

std::vector<Value> Folder::Compute(const Node& node) {
  std::string key = NodeKey(node, [&](const Buffer& buffer) {
    const auto found = identities_.find(buffer.serial());
    return found == identities_.end() ? buffer.serial() : found->second;
  });
  Result* result = key.empty() || node.outputs.size() != 1 ? nullptr : &results_[std::move(key)];
  if (result != nullptr && !result->buffer.expired()) {
    Tensor tensor = result->tensor;
    tensor.Rebind(result->buffer.lock(), tensor.data());
    return {tensor};
  }

  std::vector<Value> inputs(node.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (node.inputs[i] != nullptr) inputs[i] = *node.inputs[i]->fact.constant();
  }
  std::vector<Value> outputs;
  if (!Succeeds([&] { outputs = Evaluate(*node.op, inputs); }) || result == nullptr) return outputs;

  // A view of an input keeps the identity that its buffer has.
  const Tensor& tensor = outputs[0].tensor();
  const auto shares = [&](const Value& input) {
    return input.tensor().buffer() == tensor.buffer();
  };
  if (tensor.buffer() == nullptr || std::ranges::any_of(inputs, shares)) return outputs;
  if (result->tensor.type() == ElementType::kUndefined)
    result->identity = tensor.buffer()->serial();
  identities_[tensor.buffer()->serial()] = result->identity;
  result->buffer = tensor.buffer();
  result->tensor = Tensor(tensor.type(), tensor.shape(), nullptr, tensor.data());
  return outputs;
}

}  // namespace sanderling
