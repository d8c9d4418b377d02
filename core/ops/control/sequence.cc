#include "ops/control/sequence.h"

#include <utility>
#include <vector>

#include "base/checked.h"
#include "graph/evaluate.h"
#include "ops/movement/concat.h"
#include "ops/movement/views.h"

namespace sanderling {

namespace {

// The place in the sequence, input 0, that input `input` names. It may be the end if `allows_end`;
// if omitted, it is the last place allowed.
size_t PlaceInSequence(const Call& call, size_t input, bool allows_end) {
  const int64_t length = std::ssize(call.value(0).items());
  const int64_t last = allows_end ? length : length - 1;
  Require(!call.has(input) || call.input(input).count() == 1, "the position must be one number");
  const int64_t position = call.has(input) ? call.input(input).IntAt(0) : last;
  Require(position >= -length && position <= last,
          "position {} is out of range for a sequence of {}", position, length);
  return static_cast<size_t>(position < 0 ? position + length : position);
}

void CheckPartCount(int64_t count) {
  // Each part takes about a kilobyte while it is made, even if it is empty.
  constexpr int64_t kMaxParts = 1'000'000;
  if (count > kMaxParts) {
    Fail(ErrorCode::kLimitExceeded, "there are {} parts, but the limit is {}", count, kMaxParts);
  }
}

Ints PartSizes(const Call& call, int64_t total) {
  if (call.has(1) && call.input(1).rank() > 0) {
    CheckPartCount(call.input(1).count());
    return call.input(1).ToInts();
  }
  const int64_t size = call.has(1) ? call.input(1).IntAt(0) : 1;
  Require(size > 0, "the size of the parts is {}", size);
  CheckPartCount(CeilDivide(total, size));
  Ints sizes(CeilDivide(total, size), size);
  if (total % size != 0) sizes.back() = total % size;
  return sizes;
}

}  // namespace

SequenceConstruct::SequenceConstruct(ElementType type) : Op("SequenceConstruct"), type_(type) {}

Facts SequenceConstruct::Infer(const Inputs& in) const {
  for (size_t i = 0; i < in.size(); ++i) {
    Require(in[i].is_tensor() && in[i].type() == type_, "input {} is {}, but a {} tensor is needed",
            i, in[i], type_);
  }
  return {Fact::Sequence(type_)};
}

Kernel SequenceConstruct::Prepare(const Inputs& in, const Facts& out) const {
  return [this](const Call& call) {
    std::vector<Value> items(call.input_count());
    for (size_t i = 0; i < items.size(); ++i) items[i] = call.value(i);
    call.Set(0, Value::Sequence(type_, std::move(items)));
  };
}

SequenceLength::SequenceLength() : Op("SequenceLength") {}

Facts SequenceLength::Infer(const Inputs& in) const { return {Fact(ElementType::kInt64, {})}; }

Kernel SequenceLength::Prepare(const Inputs& in, const Facts& out) const {
  return [](const Call& call) { *call.out<int64_t>() = std::ssize(call.value(0).items()); };
}

SequenceAt::SequenceAt() : Op("SequenceAt") {}

Facts SequenceAt::Infer(const Inputs& in) const { return {Fact::Unranked(in[0].type())}; }

Kernel SequenceAt::Prepare(const Inputs& in, const Facts& out) const {
  return [](const Call& call) {
    const Value& item = call.value(0).items()[PlaceInSequence(call, 1, /*allows_end=*/false)];
    Require(item.is_tensor(), "the sequence holds {}, not a tensor", item.kind());
    call.Set(0, item);
  };
}

SequenceInsert::SequenceInsert() : Op("SequenceInsert") {}

Facts SequenceInsert::Infer(const Inputs& in) const {
  Require(in[1].type() == in[0].type(), "{} cannot be put in a {}", in[1], in[0]);
  return {in[0].Like()};
}

Kernel SequenceInsert::Prepare(const Inputs& in, const Facts& out) const {
  return [](const Call& call) {
    const size_t position = PlaceInSequence(call, 2, /*allows_end=*/true);
    Value sequence = call.Take(0);
    sequence.Insert(position, call.value(1));
    call.Set(0, sequence);
  };
}

SequenceErase::SequenceErase() : Op("SequenceErase") {}

Facts SequenceErase::Infer(const Inputs& in) const { return {in[0].Like()}; }

Kernel SequenceErase::Prepare(const Inputs& in, const Facts& out) const {
  return [](const Call& call) {
    const size_t position = PlaceInSequence(call, 1, /*allows_end=*/false);
    Value sequence = call.Take(0);
    sequence.Erase(position);
    call.Set(0, sequence);
  };
}

SplitToSequence::SplitToSequence(int64_t axis, bool keeps_axis)
    : Op("SplitToSequence"), axis_(axis), keeps_axis_(keeps_axis) {}

Facts SplitToSequence::Infer(const Inputs& in) const {
  if (in[0].has_rank()) ResolveAxis(axis_, in[0].rank());
  return {Fact::Sequence(in[0].type())};
}

Kernel SplitToSequence::Prepare(const Inputs& in, const Facts& out) const {
  return [this, total = in[0].dim(axis_).value()](const Call& call) {
    const Ints sizes = PartSizes(call, total);
    Require(!sizes.empty() || total == 0, "there are no sizes for an axis of {}", total);
    std::vector<Value> parts;
    if (!sizes.empty()) {
      parts = Evaluate(Split(axis_, sizes.size()), {call.value(0), Tensor::Vector(sizes)});
    }
    if (!keeps_axis_ && !call.has(1)) {
      const Value axes = Tensor::Vector(Ints{axis_});
      for (Value& part : parts) part = Evaluate(Squeeze(), {part, axes})[0];
    }
    call.Set(0, Value::Sequence(call.value(0).type(), std::move(parts)));
  };
}

ConcatFromSequence::ConcatFromSequence(int64_t axis, bool stacks)
    : Op("ConcatFromSequence"), axis_(axis), stacks_(stacks) {}

Facts ConcatFromSequence::Infer(const Inputs& in) const { return {Fact::Unranked(in[0].type())}; }

Kernel ConcatFromSequence::Prepare(const Inputs& in, const Facts& out) const {
  return [this](const Call& call) {
    std::vector<Value> parts(call.value(0).items().begin(), call.value(0).items().end());
    Require(!parts.empty(), "the sequence is empty");
    Require(parts[0].is_tensor(), "the sequence holds {}, not a tensor", parts[0].kind());
    if (stacks_) {
      const Value axes = Tensor::Vector(Ints{axis_});
      for (Value& part : parts) part = Evaluate(Unsqueeze(), {part, axes})[0];
    }
    call.Set(0, Evaluate(Concat(axis_), parts)[0]);
  };
}

}  // namespace sanderling
