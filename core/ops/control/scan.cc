#include <algorithm>
#include <memory>
#include <utility>

#include "graph/graph.h"
#include "ops/control/control_flow.h"
#include "ops/control/stacking.h"

namespace sanderling {
namespace {

class ScanController final : public Controller {
 public:
  ScanController(const ScanLayout& layout, const Graph& body) : layout_(layout), body_(body) {}

  Next Start(const Call& call, std::vector<Value>& values) override {
    entry_ = 0;
    entries_.assign(call.output_count(), {});
    return BeginEntry(call, values);
  }

  Next Resume(const Call& call, std::vector<Value>& values) override {
    for (size_t i = 0; i < rows_.size(); ++i) rows_[i].push_back(values[layout_.state_count + i]);
    values.resize(layout_.state_count);
    for (size_t i = 0; i < values.size(); ++i) {
      const Tensor initial = Operand(call, i);
      Require(values[i].tensor().shape() == initial.shape(),
              "state {} changes its shape from {} to {}", i, initial.shape(),
              values[i].tensor().shape());
    }
    ++step_;
    if (step_ < length_) return Slices(call, values);
    EndEntry(values);
    return BeginEntry(call, values);
  }

 private:
  Tensor Operand(const Call& call, size_t index) const {
    return layout_.batched ? call.input(index).Row(entry_) : call.input(index);
  }

  const Fact& ResultFact(size_t index) const { return body_.outputs()[index]->fact; }

  Next BeginEntry(const Call& call, std::vector<Value>& values) {
    const size_t first = layout_.state_count;
    const size_t lengths = first + layout_.inputs.size();
    while (entry_ < (layout_.batched ? call.input(first).shape()[0] : 1)) {
      const Shape shape = Operand(call, first).shape();
      full_length_ = shape[ResolveAxis(layout_.inputs[0].axis, shape.size())];
      length_ =
          layout_.batched && call.has(lengths) ? call.input(lengths).IntAt(entry_) : full_length_;
      Require(length_ >= 0 && length_ <= full_length_, "a length of {} is outside [0, {}]", length_,
              full_length_);
      step_ = 0;
      rows_.assign(layout_.outputs.size(), {});
      for (size_t i = 0; i < first; ++i) values.emplace_back(Operand(call, i));
      if (length_ > 0) return Slices(call, values);
      EndEntry(values);
    }
    for (size_t i = 0; i < entries_.size(); ++i) {
      const Fact entry = i < first ? ResultFact(i) : StackOf(ResultFact(i), 0, 0);
      call.Set(i, layout_.batched ? Stack(entries_[i], 0, entry) : entries_[i][0]);
    }
    entries_.clear();
    return std::nullopt;
  }

  Next Slices(const Call& call, std::vector<Value>& values) const {
    for (size_t i = 0; i < layout_.inputs.size(); ++i) {
      const auto [axis, reversed] = layout_.inputs[i];
      const int64_t index = reversed ? length_ - 1 - step_ : step_;
      values.emplace_back(SliceAt(Operand(call, layout_.state_count + i), axis, index));
    }
    return 0;
  }

  // `values` is the final states.
  void EndEntry(std::vector<Value>& values) {
    for (size_t i = 0; i < rows_.size(); ++i) {
      std::vector<Value>& rows = rows_[i];
      const Fact row = rows.empty() ? ResultFact(layout_.state_count + i) : Fact::Of(rows[0]);
      if (layout_.outputs[i].reversed) std::ranges::reverse(rows);
      if (length_ < full_length_ && row.is_concrete()) {
        rows.resize(full_length_, Tensor::Zeros(row.type(), row.shape()));
      }
      values.emplace_back(Stack(rows, layout_.outputs[i].axis, row));
    }
    for (size_t i = 0; i < values.size(); ++i) entries_[i].push_back(values[i]);
    values.clear();
    rows_.clear();
    ++entry_;
  }

  const ScanLayout& layout_;
  const Graph& body_;
  int64_t entry_ = 0;
  int64_t step_ = 0;
  int64_t length_ = 0;
  int64_t full_length_ = 0;
  std::vector<std::vector<Value>> rows_;
  std::vector<std::vector<Value>> entries_;
};

}  // namespace

Scan::Scan(ScanLayout layout) : Iteration("Scan"), layout_(std::move(layout)) {}

Facts Scan::Arguments(const Inputs& in) const {
  Facts facts;
  for (size_t i = 0; i < layout_.state_count + layout_.inputs.size(); ++i) {
    const Fact entry = layout_.batched ? SliceOf(in[i], 0) : in[i].Like();
    const bool is_state = i < layout_.state_count;
    facts.push_back(is_state ? entry
                             : SliceOf(entry, layout_.inputs[i - layout_.state_count].axis));
  }
  return facts;
}

Facts Scan::Infer(const Inputs& in) const {
  const Graph& body = in.body(0);
  if (body.fault()) throw Error(*body.fault());
  const size_t states = layout_.state_count;
  Require(body.outputs().size() == states + layout_.outputs.size(),
          "the body gives {} outputs where {} are needed", body.outputs().size(),
          states + layout_.outputs.size());

  Dim batch = Dim::Unknown();
  Dim length = Dim::Unknown();
  const auto agree = [](Dim& size, Dim other, const char* role) {
    Require(MayEqual(size, other), "the inputs differ in {}: {} and {}", role, size, other);
    size = Unify(size, other);
  };
  for (size_t i = 0; i < states + layout_.inputs.size() + (layout_.batched ? 1 : 0); ++i) {
    if (!in[i].has_rank()) continue;
    if (layout_.batched) agree(batch, in[i].dim(0), "batch size");
    if (i < states || i >= states + layout_.inputs.size()) continue;
    agree(length, in[i].dim(layout_.batched ? 1 : layout_.inputs[i - states].axis), "length");
  }

  Facts facts;
  for (size_t i = 0; i < body.outputs().size(); ++i) {
    const Fact& result = body.outputs()[i]->fact;
    Require(result.is_tensor() && !result.is_optional() &&
                (i >= states || result.type() == in[i].type()),
            "output {} of the body cannot be {}", i, result);
    if (i < states) {
      facts.push_back(in[i].Like());
      continue;
    }
    const Fact entry = StackOf(result, layout_.outputs[i - states].axis, length);
    facts.push_back(layout_.batched ? StackOf(entry, 0, batch) : entry);
  }
  return facts;
}

Kernel Scan::Prepare(const Inputs& in, const Facts& out) const {
  return Kernel::Controlled(std::make_unique<ScanController>(layout_, in.body(0)));
}

}  // namespace sanderling
