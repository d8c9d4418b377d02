// Transposes sink through the graph until they cancel, so that a convolutional network stays
// channels-last from its first layer to its last.
#include <algorithm>

#include "ops/integer/quantize.h"
#include "ops/movement/transpose.h"
#include "ops/movement/views.h"
#include "ops/shapes/size_formulas.h"
#include "optimize/queries.h"
#include "optimize/rules/families.h"
#include "optimize/rules/sinking.h"

namespace sanderling {
namespace {

void SinkExactly(const Node& node, Patch& patch) {
  if (!node.op->sums()) SinkTranspose(node, patch);
}

void SinkPastSum(const Node& node, Patch& patch) {
  if (node.op->sums()) SinkTranspose(node, patch);
}

// The range of a tensor does not depend on the order of its elements.
void SkipBeforeRange(const Node& node, Patch& patch) {
  if (!node.As<QuantizationRange>() || !node.input(0)->MadeBy<Transpose>()) return;
  const Wires outputs = patch.AddNode(node.op, {node.input(0)->producer->input(0)});
  for (size_t i = 0; i < outputs.size(); ++i) patch.Replace(node.outputs[i], outputs[i]);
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
  if (!node.op->is_view()) return;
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
      {"sink-transpose", kExact, SinkExactly},
      {"sink-transpose", kExact, SinkPastView},
      {"sink-transpose", kExact, SkipBeforeRange},
      {"sink-transpose-past-sum", kRounding, SinkPastSum},
  };
}

}  // namespace sanderling
