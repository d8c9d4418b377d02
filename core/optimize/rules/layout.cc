// Transposes sink through the graph until they cancel, so that a convolutional network stays
// channels-last from its first layer to its last.
#include <algorithm>

#include "ops/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"
#include "ops/integer/byte_maps.h"
#include "ops/integer/quantize.h"
#include "ops/movement/concat.h"
#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/reduction/normalization.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/softmax.h"
#include "ops/shapes/size_formulas.h"
#include "ops/vision/resize.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"
#include "optimize/rules/sinking.h"

namespace sanderling {
namespace {

// For the operators in which every input lines up with the output.
void SinkPastAligned(const Node& node, Patch& patch) {
  const auto* concat = node.As<Concat>();
  if (!concat && !node.As<Unary>() && !node.As<Binary>() && !node.As<Where>() && !node.As<Cast>() &&
      !node.As<QuantizedBinary>())
    return;
  const std::optional<Sinking> sinking = Sinking::Past(node, node.inputs);
  if (!sinking) return;
  Wires inputs;
  for (const Wire input : node.inputs) inputs.push_back(sinking->Untransposed(patch, input));
  sinking->Complete(patch, concat ? MakeOp<Concat>(sinking->Axis(concat->axis())) : node.op,
                    inputs);
}

// `remake` gives the operator for the untransposed input 0, or null, and may change the other
// inputs.
void SinkPastFirst(const Node& node, Patch& patch,
                   FunctionRef<OpPtr(const Sinking&, Wires&)> remake) {
  const std::optional<Sinking> sinking = Sinking::Past(node, {node.input(0)});
  if (!sinking) return;
  Wires inputs = node.inputs;
  inputs[0] = sinking->Untransposed(patch, inputs[0]);
  if (OpPtr op = remake(*sinking, inputs)) sinking->Complete(patch, std::move(op), inputs);
}

void SinkPastMovement(const Node& node, Patch& patch) {
  const auto* split = node.As<Split>();
  if (!split && !node.As<Slice>() && !node.As<Pad>()) return;
  SinkPastFirst(node, patch, [&](const Sinking& sinking, Wires& inputs) -> OpPtr {
    if (split) return MakeOp<Split>(sinking.Axis(split->axis()), split->parts());
    const auto find_axes = node.As<Slice>() ? Slice::Axes : Pad::Axes;
    const std::optional<Ints> axes = find_axes(Inputs(node.InputFacts()));
    if (!axes) return nullptr;
    static_assert(Slice::kAxesInput == Pad::kAxesInput);
    inputs.resize(std::max(inputs.size(), Pad::kAxesInput + 1));
    inputs[Pad::kAxesInput] = patch.Constant(sinking.Axes(*axes));
    return node.op;
  });
}

void SinkPastQuantization(const Node& node, Patch& patch) {
  const auto* linear = dynamic_cast<const LinearQuantization*>(node.op.get());
  if (linear != nullptr ? linear->block_size() != 0 : !node.As<ByteTable>()) return;
  SinkPastFirst(node, patch, [&](const Sinking& sinking, Wires& inputs) {
    const bool has_axis = linear != nullptr && inputs[1]->fact.count() != 1;
    return has_axis ? linear->Along(sinking.Axis(linear->axis())) : node.op;
  });
}

// The range of a tensor does not depend on the order of its elements.
void SkipBeforeRange(const Node& node, Patch& patch) {
  if (!node.As<QuantizationRange>() || !node.input(0)->MadeBy<Transpose>()) return;
  const Wires outputs = patch.AddNode(node.op, {node.input(0)->producer->input(0)});
  for (size_t i = 0; i < outputs.size(); ++i) patch.Replace(node.outputs[i], outputs[i]);
}

void SinkPastResize(const Node& node, Patch& patch) {
  const auto* resize = node.As<Resize>();
  if (resize == nullptr) return;
  SinkPastFirst(node, patch, [&](const Sinking& sinking, Wires&) {
    return resize->Permuted(Inverse(sinking.permutation()));
  });
}

void SinkPastNormalization(const Node& node, Patch& patch) {
  const auto* softmax = node.As<Softmax>();
  const auto* group_norm = node.As<GroupNorm>();
  if (softmax == nullptr && group_norm == nullptr) return;
  SinkPastFirst(node, patch, [&](const Sinking& sinking, Wires&) -> OpPtr {
    if (softmax != nullptr) {
      const int64_t axis = sinking.Axis(softmax->axis());
      const bool is_one_axis = !softmax->flattens() || axis == sinking.Axis(-1);
      return is_one_axis ? MakeOp<Softmax>(softmax->kind(), axis) : nullptr;
    }
    GroupNormOptions options = group_norm->options();
    if (options.channels_last || !IsChannelsFirst(sinking.permutation())) return nullptr;
    options.channels_last = true;
    return MakeOp<GroupNorm>(options);
  });
}

void SinkPastReduce(const Node& node, Patch& patch) {
  const auto* reduce = node.As<Reduce>();
  const std::optional<Ints> axes = reduce != nullptr ? reduce->Axes(node) : std::nullopt;
  const auto* transpose = axes ? node.input(0)->MadeBy<Transpose>() : nullptr;
  if (transpose == nullptr || transpose->permutation().empty() || axes->empty()) return;
  Ints source_axes;
  for (const int64_t axis : *axes) source_axes.push_back(transpose->permutation()[axis]);
  const Wire reduced =
      ReduceAlong(patch, reduce->kind(), node.input(0)->producer->input(0), source_axes);
  const Wire result = Permute(patch, reduced, transpose->permutation());
  patch.Replace(node.output(), reduce->keep_dims() ? result : Squeezed(patch, result, *axes));
}

// A run of axes of a view's input, and the run of its output with as many elements.
struct AxisGroup {
  size_t in, in_end;
  size_t out, out_end;
  int64_t place = 0;  // The first long one of its axes before the Transpose.
};

std::optional<AxisGroup> ShortestGroup(std::span<const Dim> from, std::span<const Dim> to,
                                       size_t in, size_t out) {
  if (in < from.size() && out < to.size() && from[in] == to[out])
    return AxisGroup{in, in + 1, out, out + 1};
  for (size_t length = 1; in + out + length <= from.size() + to.size(); ++length) {
    for (size_t taken = 0; taken <= length; ++taken) {
      const size_t given = length - taken;
      if (in + taken <= from.size() && out + given <= to.size() &&
          Product(from.subspan(in, taken)) == Product(to.subspan(out, given))) {
        return AxisGroup{in, in + taken, out, out + given};
      }
    }
  }
  return std::nullopt;
}

// The groups in the order that they have before the Transpose. Empty if the sizes do not tell them.
std::vector<AxisGroup> GroupsOf(const Dims& from, const Dims& to, const Shape& permutation) {
  std::vector<AxisGroup> groups;
  AxisGroup last{};
  while (last.in_end < from.size() || last.out_end < to.size()) {
    std::optional<AxisGroup> group = ShortestGroup(from, to, last.in_end, last.out_end);
    if (!group) return {};
    group->place = group->in < group->in_end ? INT64_MAX : last.place;
    for (size_t axis = group->in; axis < group->in_end; ++axis) {
      if (from[axis] != 1 || group->in + 1 == group->in_end) {
        group->place = std::min(group->place, permutation[axis]);
      }
    }
    last = *group;
    groups.insert(std::ranges::upper_bound(groups, last.place, {}, &AxisGroup::place), last);
  }
  return groups;
}

// A view that splits and merges whole axes can do so before the Transpose. If it merges axes that
// are apart there, as a shuffle of channels does, a Transpose of those alone stays behind.
void SinkPastView(const Graph& graph, const Node& node, Patch& patch) {
  if (dynamic_cast<const ViewOp*>(node.op.get()) == nullptr) return;
  const Wire input = node.input(0);
  const Fact& result = node.output()->fact;
  const auto* transpose = input->MadeBy<Transpose>();
  if (transpose == nullptr || transpose->permutation().empty() || !result.has_rank()) return;
  const Shape& permutation = transpose->permutation();
  if (!HasOneUse(input) && !IsChannelsFirst(permutation)) return;

  Shape before;
  Ints long_axes;
  Shape order;
  Dims sizes;
  for (const AxisGroup& group : GroupsOf(input->fact.dims(), result.dims(), permutation)) {
    for (size_t axis = group.in; axis < group.in_end; ++axis) {
      before.push_back(permutation[axis]);
      if (input->fact.dims()[axis] != 1) long_axes.push_back(permutation[axis]);
    }
    for (size_t axis = group.out; axis < group.out_end; ++axis) {
      order.push_back(static_cast<int64_t>(axis));
      sizes.push_back(result.dims()[axis]);
    }
  }
  const bool stays_behind = !std::ranges::is_sorted(long_axes);
  if (before.empty() || (stays_behind && !IsChannelsFirst(Inverse(order)))) return;
  const Fact wanted = Fact::WithContents(ElementType::kInt64, {std::ssize(sizes)}, sizes);
  const Wire target = wanted.constant() != nullptr ? patch.Constant(*wanted.constant())
                                                   : FromSizesOf(patch, graph.inputs(), wanted);
  if (target == nullptr) return;
  Wire source = input->producer->input(0);
  if (stays_behind) source = Permute(patch, source, before);
  patch.Replace(node.output(), Permute(patch, Reshaped(patch, source, target), Inverse(order)));
}

}  // namespace

Rules LayoutRules() {
  using enum Exactness;
  return {
      {"sink-transpose", kExact, SinkPastAligned},
      {"sink-transpose", kExact, SinkPastMovement},
      {"sink-transpose", kExact, SinkPastView},
      {"sink-transpose", kExact, SinkPastQuantization},
      {"sink-transpose", kExact, SkipBeforeRange},
      // These sum or interpolate in another order.
      {"sink-transpose-past-sum", kRounding, SinkPastReduce},
      {"sink-transpose-past-sum", kRounding, SinkPastResize},
      {"sink-transpose-past-sum", kRounding, SinkPastNormalization},
  };
}

}  // namespace sanderling
