#include "ops/movement/pad.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "ops/movement/copy_kernels.h"
#include "ops/movement/transpose.h"
#include "ops/shapes/contents.h"

namespace sanderling {

namespace {

constexpr size_t kValueInput = 2;

// The part of the output that is written so far.
struct Box {
  Shape sizes;
  int64_t offset = 0;
};

// The copies that extend `box` by `amount` along `axis`, toward `direction` (-1 or 1). They read
// the constant, or else the output itself.
void AddMargin(PadMode mode, size_t width, const Shape& strides, const Box& box, size_t axis,
               int64_t direction, int64_t amount, std::vector<StridedCopy>& copies) {
  // Index 0 is the far end of the box, and indices grow toward the margin.
  const int64_t step = direction * strides[axis];
  const int64_t origin = box.offset + (direction < 0 ? (box.sizes[axis] - 1) * strides[axis] : 0);
  const int64_t end = box.sizes[axis] + amount;
  if (mode == PadMode::kReflect && box.sizes[axis] == 1) mode = PadMode::kEdge;

  // A margin wider than the box is made in rounds, each of which doubles what there is to read.
  for (int64_t filled = box.sizes[axis], count = 0; filled < end; filled += count) {
    const int64_t readable = mode == PadMode::kReflect ? filled - 1
                             : mode == PadMode::kWrap  ? filled
                                                       : amount;
    count = std::min(readable, end - filled);
    // The piece is copied from its lowest address upward.
    const int64_t lowest = direction < 0 ? count - 1 : 0;
    Shape sizes = box.sizes;
    sizes[axis] = count;
    Shape from_strides = strides;
    int64_t from_offset = origin + lowest * step;
    if (mode == PadMode::kConstant) {
      from_strides = Shape::Filled(strides.size(), 0);
      from_offset = 0;
    } else if (mode == PadMode::kEdge) {
      from_strides[axis] = 0;
      from_offset = origin + (filled - 1) * step;
    } else if (mode == PadMode::kReflect) {
      from_strides[axis] = -strides[axis];
      from_offset = origin + (filled - 2 - lowest) * step;
    }
    copies.push_back(StridedCopy(width, sizes, {from_strides, from_offset},
                                 {strides, origin + (filled + lowest) * step}));
  }
}

const std::byte* PadValue(const Call& call) {
  static constexpr uint64_t kZero = 0;
  const bool is_given = call.has(kValueInput) && call.input(kValueInput).count() > 0;
  return is_given ? call.in(kValueInput) : reinterpret_cast<const std::byte*>(&kZero);
}

}  // namespace

Pad::Pad(PadMode mode)
    : Op("Pad", {.parameters = InputSet(1, kAxesInput), .aligned = InputSet(0)}), mode_(mode) {}

std::optional<Ints> Pad::Axes(const Inputs& in) {
  if (!in[0].has_rank()) return std::nullopt;
  return ListedAxes(in[kAxesInput], in[0].rank(), in[0].rank());
}

std::optional<Dims> Pad::Amounts(const Inputs& in) {
  const std::optional<Ints> axes = Axes(in);
  if (!axes) return std::nullopt;
  const size_t count = axes->size();
  const Dims listed = ListedDims(in[1]).value_or(Dims(2 * count, Dim::Unknown()));
  Require(listed.size() == 2 * count, "there are {} pads for {} axes, which need two each",
          listed.size(), count);
  const size_t rank = in[0].rank();
  Dims amounts(2 * rank, 0);
  for (size_t i = 0; i < count; ++i) {
    amounts[(*axes)[i]] = listed[i];
    amounts[(*axes)[i] + rank] = listed[i + count];
  }
  return amounts;
}

Facts Pad::Infer(const Inputs& in) const {
  const Fact& data = in[0];
  if (const Fact& value = in[kValueInput]; !value.is_none()) {
    const Dim count = value.count();
    Require(value.type() == data.type() && (!count.is_integer() || count.value() <= 1),
            "the constant is {}, but one {} is needed", value, data.type());
  }
  if (!data.has_rank()) return {data.Like()};
  const std::optional<Dims> amounts = Amounts(in);
  if (!amounts) return {Fact::OfRank(data.type(), data.rank())};
  Dims dims = data.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    dims[axis] = dims[axis] + (*amounts)[axis] + (*amounts)[axis + dims.size()];
    Require(!dims[axis].is_integer() || dims[axis].value() >= 0,
            "the pads {} remove more of axis {} than there is", *amounts, axis);
  }
  return {Fact(data.type(), std::move(dims))};
}

Kernel Pad::Prepare(const Inputs& in, const Facts& out) const {
  const Ints amounts = ToInts(*Amounts(in));
  const size_t rank = in[0].rank();
  const size_t width = ByteWidth(in[0].type());
  const Shape padded = out[0].shape();
  const Shape strides = padded.Strides();
  const Shape data_strides = in[0].shape().Strides();

  Box box{in[0].shape()};
  int64_t data_offset = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t crop_before = -std::clamp<int64_t>(amounts[axis], -kMaxElements, 0);
    const int64_t crop_after = -std::clamp<int64_t>(amounts[axis + rank], -kMaxElements, 0);
    box.sizes[axis] -= crop_before + crop_after;
    if (box.sizes[axis] <= 0) {
      Require(mode_ == PadMode::kConstant, "nothing is left along axis {} to pad with", axis);
      return [width](const Call& call) {
        FillElements(PadValue(call), width, call.out(), call.output(0).count());
      };
    }
    data_offset += crop_before * data_strides[axis];
    box.offset += std::max<int64_t>(amounts[axis], 0) * strides[axis];
  }
  if (box.sizes == padded) return ReadBox(in[0].type(), padded, {data_strides, data_offset});

  const StridedCopy interior(width, box.sizes, {data_strides, data_offset}, {strides, box.offset});
  std::vector<StridedCopy> margins;
  for (size_t axis = rank; axis-- > 0;) {
    const int64_t before = std::max<int64_t>(amounts[axis], 0);
    AddMargin(mode_, width, strides, box, axis, -1, before, margins);
    AddMargin(mode_, width, strides, box, axis, 1, amounts[axis + rank], margins);
    box.sizes[axis] = padded[axis];
    box.offset -= before * strides[axis];
  }
  return [this, interior, margins = std::move(margins)](const Call& call) {
    interior(call.in(0), call.out());
    const std::byte* source = mode_ == PadMode::kConstant ? PadValue(call) : call.out();
    for (const StridedCopy& margin : margins) margin(source, call.out());
  };
}

std::optional<Commuted> Pad::Commute(const Inputs& in, const Shape& permutation) const {
  const std::optional<Ints> axes = Axes(in);
  if (!axes) return std::nullopt;
  return Commuted{.axes_input = kAxesInput, .axes = AxesBefore(permutation, *axes)};
}

}  // namespace sanderling
