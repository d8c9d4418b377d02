#include "ops/movement/concat.h"

#include <utility>
#include <vector>

#include "ops/movement/copy_kernels.h"
#include "ops/movement/transpose.h"
#include "ops/shapes/contents.h"

namespace sanderling {

namespace {

// The sizes of `parts` parts of an axis of `total`.
Dims PartSizes(const Fact& listed, Dim total, size_t parts) {
  const auto count = static_cast<int64_t>(parts);
  if (listed.is_none()) {
    Dims sizes(parts, CeilDivide(total, count));
    sizes.back() = total - sizes[0] * (count - 1);
    Require(!total.is_integer() || sizes.back().value() >= 0,
            "an axis of size {} cannot be split into {} parts", total, parts);
    return sizes;
  }
  const std::optional<Dims> sizes = ListedDims(listed);
  if (!sizes) return Dims(parts, Dim::Unknown());
  Require(sizes->size() == parts, "there are {} sizes for {} outputs", sizes->size(), parts);
  Dim sum = 0;
  for (const Dim size : *sizes) sum = sum + size;
  Require(MayEqual(sum, total), "the sizes {} do not add up to the axis's {}", *sizes, total);
  return *sizes;
}

// The size of an axis that is not joined, when a part of `length` with `size` follows parts of
// `total` with `before`. A part without length has no say, as its sizes may be a guess.
Dim CommonSize(Dim before, Dim total, Dim size, Dim length) {
  if (before == size || length == 0) return before;
  const bool has_length = IsNonNegative(length - 1);
  const auto unless_empty = [&] {
    return Max(size * Min(length, 1), before * (1 - Min(length, 1)));
  };
  if (total == 0) return has_length ? size : unless_empty();
  const bool trusts_before = before.is_integer() || IsNonNegative(total - 1);
  const bool trusts_size = size.is_integer() || has_length;
  if (trusts_before) return trusts_size ? Unify(before, size) : before;
  if (trusts_size) return size;
  if (before.is_symbol() && size.is_symbol()) return unless_empty();
  // That formula would double with each layer of a decoder, where the later part is never empty.
  return before.is_unknown() ? before : size;
}

}  // namespace

Concat::Concat(int64_t axis)
    : Op("Concat", {.selects = kAllInputs, .aligned = kAllInputs}), axis_(axis) {}

Facts Concat::Infer(const Inputs& in) const {
  const ElementType type = in[0].type();
  std::optional<size_t> rank;
  for (size_t i = 0; i < in.size(); ++i) {
    const Fact& part = in[i];
    Require(part.is_tensor() && part.type() == type, "input {} is {}, but a {} tensor is needed", i,
            part, type);
    if (!part.has_rank()) continue;
    if (!rank) rank = part.rank();
    Require(part.rank() == *rank, "input {} has rank {}, but an earlier one has rank {}", i,
            part.rank(), *rank);
  }
  if (!rank) return {Fact::Unranked(type)};

  const size_t joined = ResolveAxis(axis_, *rank);
  const Dims unknown(*rank, Dim::Unknown());
  const auto sizes_of = [&](size_t i) -> const Dims& {
    return in[i].has_rank() ? in[i].dims() : unknown;
  };
  Dims dims = sizes_of(0);
  for (size_t i = 1; i < in.size(); ++i) {
    const Dims& part = sizes_of(i);
    for (size_t axis = 0; axis < *rank; ++axis) {
      if (axis == joined) continue;
      Require(dims[joined] == 0 || part[joined] == 0 || MayEqual(dims[axis], part[axis]),
              "input {} has size {} along axis {}, but an earlier one has {}", i, part[axis], axis,
              dims[axis]);
      dims[axis] = CommonSize(dims[axis], dims[joined], part[axis], part[joined]);
    }
    dims[joined] = dims[joined] + part[joined];
  }
  return CarryContents(*this, in, {Fact(type, std::move(dims))}, in.size());
}

Kernel Concat::Prepare(const Inputs& in, const Facts& out) const {
  const Shape whole = out[0].shape();
  if (in[0].shape() == whole) return Kernel::View();
  const size_t axis = ResolveAxis(axis_, whole.size());
  std::vector<StridedCopy> copies(in.size());
  int64_t start = 0;
  for (size_t i = 0; i < in.size(); ++i) {
    const Shape part = in[i].shape();
    copies[i] = CopyIntoWhole(out[0].type(), part, whole, axis, start);
    start += part[axis];
  }
  return [copies = std::move(copies)](const Call& call) {
    for (size_t i = 0; i < copies.size(); ++i) copies[i](call.in(i), call.out());
  };
}

std::optional<Commuted> Concat::Commute(const Inputs& /*in*/, const Shape& permutation) const {
  return Commuted{MakeOp<Concat>(AxisBefore(permutation, axis_))};
}

Split::Split(int64_t axis, size_t parts)
    : Op("Split", {.parameters = InputSet(1), .selects = InputSet(0), .aligned = InputSet(0)}),
      axis_(axis),
      parts_(parts) {
  Require(parts > 0, "there must be at least one output");
}

Facts Split::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  if (!data.has_rank()) return Facts(parts_, data.Like());
  const size_t axis = ResolveAxis(axis_, data.rank());
  Dims dims = data.dims();
  Facts out;
  for (const Dim size : PartSizes(in[1], dims[axis], parts_)) {
    dims[axis] = size;
    out.push_back(Fact(data.type(), dims));
  }
  return CarryContents(*this, in, std::move(out));
}

Kernel Split::Prepare(const Inputs& in, const Facts& out) const {
  const Shape whole = in[0].shape();
  const size_t axis = ResolveAxis(axis_, whole.size());
  const RunLayout layout = RunsAlong(in[0], axis);
  std::vector<size_t> offsets(parts_);
  std::vector<StridedCopy> copies(parts_);
  int64_t start = 0;
  for (size_t i = 0; i < parts_; ++i) {
    const Shape part = out[i].shape();
    offsets[i] = static_cast<size_t>(start) * layout.run_bytes;
    copies[i] = CopyOutOfWhole(in[0].type(), part, whole, axis, start);
    start += part[axis];
  }
  if (layout.blocks == 1) return Kernel::View(std::move(offsets));
  return [copies = std::move(copies)](const Call& call) {
    for (size_t i = 0; i < copies.size(); ++i) copies[i](call.in(0), call.out(i));
  };
}

std::optional<Commuted> Split::Commute(const Inputs& /*in*/, const Shape& permutation) const {
  return Commuted{MakeOp<Split>(AxisBefore(permutation, axis_), parts_)};
}

Wire Concatenated(Builder& builder, const Wires& parts, int64_t axis) {
  return builder.Add<Concat>(parts, axis);
}

Wires SplitEvenly(Builder& builder, Wire x, int64_t axis, size_t parts) {
  return builder.AddNode(MakeOp<Split>(axis, parts), {x});
}

Wires SplitBySizes(Builder& builder, Wire x, int64_t axis, const Ints& sizes) {
  return builder.AddNode(MakeOp<Split>(axis, sizes.size()), {x, builder.Constant(sizes)});
}

}  // namespace sanderling
