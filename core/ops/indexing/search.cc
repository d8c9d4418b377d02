#include "ops/indexing/search.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <numeric>
#include <span>

#include "ops/movement/copy_kernels.h"
#include "ops/reduction/selection.h"

namespace sanderling {

namespace {

using enum ElementType;

std::weak_ordering CompareElements(const Tensor& data, size_t a, size_t b) {
  if (data.type() == kString) return data.StringAt(a) <=> data.StringAt(b);
  if (data.type() == kUint64) return data.data<uint64_t>()[a] <=> data.data<uint64_t>()[b];
  if (data.type() != kFloat32 && data.type() != kFloat64) return data.IntAt(a) <=> data.IntAt(b);
  const double x = data.NumberAt(a);
  const double y = data.NumberAt(b);
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) <=> std::isnan(y);
  return (x > y) <=> (x < y);
}

std::weak_ordering CompareEntries(const Tensor& data, const AxisView& view, size_t a, size_t b) {
  for (size_t line = 0; line < view.lines(); ++line) {
    const size_t start = view.Start(line);
    const auto order = CompareElements(data, start + a * view.inner, start + b * view.inner);
    if (order != 0) return order;
  }
  return std::weak_ordering::equivalent;
}

// Puts the entries in `order`, and equal ones by their positions.
void SortEntries(const Tensor& data, const AxisView& view, std::span<Position> order) {
  if (view.lines() == 1 && view.extent > 0 && IsRankable(data.type())) {
    const TopElements all({data.type(), view, view.extent, /*largest=*/false}, data.data());
    std::ranges::copy(all.positions.span<int64_t>(), order.begin());
    return;
  }
  const auto precedes = [&](Position a, Position b) {
    const auto comparison = CompareEntries(data, view, a, b);
    return comparison != 0 ? comparison < 0 : a < b;
  };
  // A heap sort is a tenth of the code of std::sort.
  std::iota(order.begin(), order.end(), 0);
  std::make_heap(order.begin(), order.end(), precedes);
  std::sort_heap(order.begin(), order.end(), precedes);
}

// Sorts the entries into `order`, and notes in `leaders` the first entry that equals each one.
// Gives the number of groups.
int64_t FindLeaders(const Tensor& data, const AxisView& view, std::span<Position> order,
                    Position* leaders) {
  SortEntries(data, view, order);
  int64_t groups = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    const bool leads = i == 0 || CompareEntries(data, view, order[i - 1], order[i]) != 0;
    leaders[order[i]] = leads ? order[i] : leaders[order[i - 1]];
    groups += leads ? 1 : 0;
  }
  return groups;
}

}  // namespace

NonZero::NonZero() : Op("NonZero") {}

Facts NonZero::Infer(const Inputs& in) const {
  Require(in[0].type() == kBool, "bools are needed, but the type is {}", in[0].type());
  const Dim rank = in[0].has_rank() ? std::ssize(in[0].dims()) : Dim::Unknown();
  return {Fact(kInt64, {rank, Dim::Unknown()})};
}

Kernel NonZero::Prepare(const Inputs& in, const Facts& out) const {
  return [](const Call& call) {
    const Tensor& flags = call.input(0);
    const size_t count = CountTrue(flags.span<uint8_t>());
    const Shape shape = {std::ssize(flags.shape()), static_cast<int64_t>(count)};
    LocateTrue(flags, count, call.Allocate(0, kInt64, shape).data<int64_t>());
  };
}

Unique::Unique(int64_t axis, bool sorted) : Op("Unique"), axis_(axis), sorted_(sorted) {}

Facts Unique::Infer(const Inputs& in) const {
  const Fact groups = Fact::OfRank(kInt64, 1);
  return {groups, in[0].has_rank() ? Fact(kInt64, {in[0].dim(axis_)}) : groups, groups};
}

Kernel Unique::Prepare(const Inputs& in, const Facts& out) const {
  const size_t axis = ResolveAxis(axis_, in[0].rank());
  const AxisView view = AxisView::Of(in[0].shape(), axis, axis + 1);
  const auto run = [this, view](const Call& call) {
    const std::span order(call.scratch<Position>(), view.extent);
    Position* leaders = order.data() + order.size();
    const Shape groups = {FindLeaders(call.input(0), view, order, leaders)};
    auto* firsts = call.Allocate(0, kInt64, groups).data<int64_t>();
    auto* counts = call.Allocate(2, kInt64, groups).data<int64_t>();
    auto* group_of = call.out<int64_t>(1);
    // In either order, a leader comes before the rest of its group.
    for (size_t i = 0, next_group = 0; i < order.size(); ++i) {
      const size_t entry = sorted_ ? order[i] : i;
      if (leaders[entry] == entry) {
        firsts[next_group] = static_cast<int64_t>(entry);
        counts[next_group] = 0;
        group_of[entry] = static_cast<int64_t>(next_group++);
      }
      group_of[entry] = group_of[leaders[entry]];
      ++counts[group_of[entry]];
    }
  };
  return WithPositions(run, 2 * view.extent);
}

}  // namespace sanderling
