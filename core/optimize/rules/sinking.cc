#include "optimize/rules/sinking.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "optimize/queries.h"

namespace sanderling {
namespace {

bool IsTransposedBy(Wire wire, const Shape& permutation) {
  const auto* transpose = wire->MadeBy<Transpose>();
  return transpose != nullptr && transpose->permutation() == permutation;
}

// Whether transposing `wire` takes no time in a run.
bool TransposesFreely(Wire wire) {
  const auto is_long = [](Dim size) { return size != 1; };
  return IsConstant(wire) || std::ranges::count_if(wire->fact.dims(), is_long) <= 1;
}

// Whether a product or a pool lies a few nodes before `wire` with no Transpose between, which means
// that its channels are last.
bool FollowsProduct(Wire wire, int distance = 6) {
  if (wire == nullptr || wire->producer == nullptr || wire->MadeBy<Transpose>()) return false;
  const Node& node = *wire->producer;
  if (node.op->is_channels_last()) return true;
  return distance > 0 && (FollowsProduct(node.input(0), distance - 1) ||
                          FollowsProduct(node.input(1), distance - 1));
}

// A move that gives another operand a Transpose must not be worthwhile for that one in turn, or the
// two would swap for ever.
bool IsWorthwhile(const Shape& permutation, const Wires& operands) {
  Wires saved;
  Wires added;
  bool adds_free = false;
  bool is_shared = false;
  for (const Wire operand : operands) {
    if (!operand->fact.has_rank() || operand->fact.rank() > permutation.size()) return false;
    if (IsTransposedBy(operand, permutation)) {
      if (!TransposesFreely(operand)) saved.push_back(operand->producer->input(0));
      is_shared |= !HasOneUse(operand);
    } else if (!TransposesFreely(operand)) {
      added.push_back(operand);
    } else {
      adds_free |= !IsConstant(operand) && operand->fact.rank() > 0;
    }
  }
  if (saved.empty() && (adds_free || !added.empty())) return false;
  if (!IsChannelsFirst(permutation)) return added.empty() && !is_shared;
  // A convolution's own Transpose nearly always meets the next convolution's, along every path. But
  // with one spatial axis it is its own inverse, and only the nodes before it tell which it is.
  const auto follows_product = [](Wire wire) { return FollowsProduct(wire); };
  return added.empty() || permutation.size() > 3 ||
         (std::ranges::any_of(saved, follows_product) &&
          std::ranges::none_of(added, follows_product));
}

// The permutation of the first operand whose Transpose should move past `node`, or null.
const Shape* PermutationToSink(const Node& node, const Wires& operands) {
  for (const Wire operand : operands) {
    const auto* transpose = operand->MadeBy<Transpose>();
    if (transpose == nullptr || transpose->permutation().empty()) continue;
    const Shape& permutation = transpose->permutation();
    if (node.op->reduces()) return &permutation;
    // Another Transpose would make a larger result dearer to transpose than the operand was.
    const bool may_grow = IsChannelsFirst(permutation) || node.outputs.size() > 1 ||
                          BroadcastsInto(node.output()->fact, operand->fact);
    if (may_grow && IsWorthwhile(permutation, operands)) return &permutation;
  }
  return nullptr;
}

// `operand` as it is, or would be, before the Transpose.
Wire Untransposed(Patch& patch, Wire operand, const Shape& permutation) {
  if (IsTransposedBy(operand, permutation)) return operand->producer->input(0);
  if (operand->fact.rank() == 0) return operand;
  Ints missing(permutation.size() - operand->fact.rank());
  std::iota(missing.begin(), missing.end(), 0);
  return Permute(patch, missing.empty() ? operand : Unsqueezed(patch, operand, missing),
                 Inverse(permutation));
}

}  // namespace

void SinkTranspose(const Node& node, Patch& patch) {
  const auto is_operand = [&](size_t i) {
    return node.op->is_aligned(i) && node.inputs[i] != nullptr;
  };
  Wires operands;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (is_operand(i)) operands.push_back(node.inputs[i]);
  }
  const Shape* permutation = PermutationToSink(node, operands);
  if (permutation == nullptr) return;
  const std::optional<Commuted> commuted =
      node.op->Commute(Inputs(node.InputFacts()), *permutation);
  if (!commuted) return;

  Wires inputs = node.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_operand(i)) inputs[i] = Untransposed(patch, inputs[i], *permutation);
  }
  if (const std::optional<size_t> index = commuted->axes_input) {
    inputs.resize(std::max(inputs.size(), *index + 1));
    inputs[*index] = patch.Constant(commuted->axes);
  }
  patch.set_origin(Transposed(node.origin, *permutation));
  const Wires outputs = patch.AddNode(commuted->op != nullptr ? commuted->op : node.op, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Wire result = Permute(patch, outputs[i], *permutation);
    patch.Replace(node.outputs[i], commuted->squeezed.empty()
                                       ? result
                                       : Squeezed(patch, result, commuted->squeezed));
  }
}

}  // namespace sanderling
