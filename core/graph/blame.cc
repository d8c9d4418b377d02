#include "graph/blame.h"

#include <algorithm>
#include <optional>

namespace sanderling {
namespace {

Fact Permuted(const Fact& fact, const Shape& permutation) {
  Dims dims;
  for (const int64_t axis : permutation) dims.push_back(fact.dim(axis));
  return {fact.type(), dims};
}

// What `op` would object to if it worked in the model's layout, as a cause may name axes and
// shapes.
std::optional<Error> ErrorInLayout(const Op& op, const Shape& layout,
                                   std::vector<const Fact*> inputs) {
  try {
    const std::optional<Commuted> commuted = op.Commute(Inputs(inputs), Inverse(layout));
    if (!commuted || commuted->axes_input) return std::nullopt;
    (commuted->op != nullptr ? *commuted->op : op).Infer(Inputs(inputs));
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

}  // namespace

Error Blame(const Error& error, const Origin& origin, std::span<const Fact* const> inputs) {
  constexpr size_t kMaxListed = 8;
  std::string list;
  for (const Fact* input : inputs.first(std::min(inputs.size(), kMaxListed))) {
    if (input != nullptr && !input->is_none()) AppendItem(list, ToString(*input));
  }
  if (inputs.size() > kMaxListed) AppendItem(list, "...");
  std::string message = Format("{}: {}", origin, error.what());
  if (!list.empty()) message += Format(" ({} {})", inputs.size() == 1 ? "input" : "inputs", list);
  return {error.code(), message};
}

Error Blame(const Error& error, const Node& node, std::vector<const Fact*> inputs) {
  const Op& op = node.op->Unpacked(inputs);
  const Shape& layout = node.origin.layout;
  if (layout.empty()) return Blame(error, node.origin, inputs);
  Facts permuted(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_image = i == 0 || op.is_aligned(i) || (op.is_channels_last() && !op.is_weight(i));
    if (!is_image || inputs[i]->dims().size() != layout.size()) continue;
    permuted[i] = Permuted(*inputs[i], layout);
    inputs[i] = &permuted[i];
  }
  return Blame(ErrorInLayout(op, layout, inputs).value_or(error), node.origin, inputs);
}

}  // namespace sanderling
