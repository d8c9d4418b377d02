// If, Loop and SequenceMap. Scan is in scan.cc.
#include "ops/control/control_flow.h"

#include <memory>
#include <utility>

#include "graph/graph.h"
#include "ops/control/stacking.h"

namespace sanderling {
namespace {

// Takes the one element of a condition or a count.
int64_t OnlyElement(const Value& value, const char* role) {
  Require(value.is_tensor() && value.tensor().count() == 1,
          "the {} must have one element, but it is {}", role, Fact::Of(value));
  return value.tensor().IntAt(0);
}

// The results of a body, whose number must be `count`. Their elements are not passed on, because
// they hold only if the body runs.
Facts ResultsOf(const Graph& body, size_t count) {
  if (body.fault()) throw Error(*body.fault());
  Require(body.outputs().size() == count, "the graph gives {} outputs where {} are needed",
          body.outputs().size(), count);
  Facts facts;
  for (const Wire output : body.outputs()) facts.push_back(output->fact.Like());
  return facts;
}

class IfController final : public Controller {
 public:
  Next Start(const Call& call, std::vector<Value>& values) override {
    return OnlyElement(call.value(0), "condition") != 0 ? 0 : 1;
  }

  Next Resume(const Call& call, std::vector<Value>& values) override {
    for (size_t i = 0; i < values.size(); ++i) call.Set(i, values[i]);
    return std::nullopt;
  }
};

class LoopController final : public Controller {
 public:
  LoopController(const Shape& counter, size_t state_count, Facts rows)
      : counter_(counter), state_count_(state_count), row_facts_(std::move(rows)) {}

  Next Start(const Call& call, std::vector<Value>& values) override {
    trips_ = call.has(0) ? OnlyElement(call.value(0), "trip count") : INT64_MAX;
    iteration_ = 0;
    rows_.assign(row_facts_.size(), {});
    values.push_back(call.has(1) ? call.value(1) : Tensor::Scalar(true));
    for (size_t i = 0; i < state_count_; ++i) values.push_back(call.value(2 + i));
    return Continue(call, values);
  }

  Next Resume(const Call& call, std::vector<Value>& values) override {
    for (size_t i = 0; i < rows_.size(); ++i) rows_[i].push_back(values[1 + state_count_ + i]);
    values.resize(1 + state_count_);
    ++iteration_;
    return Continue(call, values);
  }

 private:
  // `values` is the condition and the states.
  Next Continue(const Call& call, std::vector<Value>& values) {
    // ONNX's table of modes ignores the body's condition if the node has none, but exporters and
    // its own reference honour it.
    if (iteration_ < trips_ && OnlyElement(values[0], "condition") != 0) {
      values.insert(values.begin(), Tensor::Scalar(iteration_).Reshaped(counter_));
      return 0;
    }
    for (size_t i = 0; i < state_count_; ++i) call.Set(i, values[1 + i]);
    for (size_t i = 0; i < rows_.size(); ++i) {
      call.Set(state_count_ + i, Stack(rows_[i], 0, row_facts_[i]));
    }
    rows_.clear();
    return std::nullopt;
  }

  Shape counter_;
  size_t state_count_;
  Facts row_facts_;
  int64_t trips_ = 0;
  int64_t iteration_ = 0;
  std::vector<std::vector<Value>> rows_;
};

class SequenceMapController final : public Controller {
 public:
  SequenceMapController(size_t input_count, Facts outputs)
      : input_count_(input_count), output_facts_(std::move(outputs)) {}

  Next Start(const Call& call, std::vector<Value>& values) override {
    index_ = 0;
    items_.assign(output_facts_.size(), {});
    return Continue(call, values);
  }

  Next Resume(const Call& call, std::vector<Value>& values) override {
    for (size_t i = 0; i < items_.size(); ++i) items_[i].push_back(values[i]);
    values.clear();
    ++index_;
    return Continue(call, values);
  }

 private:
  Next Continue(const Call& call, std::vector<Value>& values) {
    const size_t length = call.value(0).items().size();
    if (index_ == length) {
      for (size_t i = 0; i < items_.size(); ++i) {
        call.Set(i, Value::Sequence(output_facts_[i].type(), std::move(items_[i])));
      }
      return std::nullopt;
    }
    for (size_t i = 0; i < input_count_; ++i) {
      const Value& input = call.value(i);
      Require(input.is_tensor() || input.items().size() == length,
              "input {} has {} items, but the first has {}", i, input.items().size(), length);
      values.push_back(input.is_tensor() ? input : input.items()[index_]);
      Require(values.back().is_tensor(), "input {} holds {}, not a tensor", i,
              values.back().kind());
    }
    return 0;
  }

  size_t input_count_;
  Facts output_facts_;
  size_t index_ = 0;
  std::vector<std::vector<Value>> items_;
};

}  // namespace

Facts If::Infer(const Inputs& in) const {
  // A branch that cannot run tells nothing, and its fault waits until it is taken.
  if (in.body(0).fault() || in.body(1).fault()) {
    return ResultsOf(in.body(in.body(0).fault() ? 1 : 0), output_count_);
  }
  Facts facts = ResultsOf(in.body(0), output_count_);
  const Facts others = ResultsOf(in.body(1), output_count_);
  for (size_t i = 0; i < facts.size(); ++i) facts[i] = Either(facts[i], others[i]);
  return facts;
}

Kernel If::Prepare(const Inputs& in, const Facts& out) const {
  return Kernel::Controlled(std::make_unique<IfController>());
}

Facts Loop::Infer(const Inputs& in) const {
  Facts facts = ResultsOf(in.body(0), 1 + state_count_ + rows_.size());
  Require(facts[0].is_tensor() && facts[0].type() == ElementType::kBool,
          "the body's first output must be a condition, but it is {}", facts[0]);
  facts.erase(facts.begin());
  for (size_t i = 0; i < facts.size(); ++i) {
    if (i >= state_count_) {
      facts[i] = StackOf(facts[i], 0, Dim::Unknown());
      continue;
    }
    const Fact& argument = in.body(0).inputs()[2 + i]->fact;
    Require(argument.is_optional() || !facts[i].is_optional(), "state {} may become empty", i);
    facts[i] = Either(in[2 + i], facts[i]);
  }
  return facts;
}

Kernel Loop::Prepare(const Inputs& in, const Facts& out) const {
  Facts rows = ResultsOf(in.body(0), 1 + state_count_ + rows_.size());
  rows.erase(rows.begin(), rows.begin() + 1 + state_count_);
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::optional<Shape>& declared = rows_[i];
    if (!rows[i].has_rank() && declared) rows[i] = Fact(rows[i].type(), ToDims(*declared));
  }
  const Shape counter = in.body(0).inputs()[0]->fact.shape();
  return Kernel::Controlled(
      std::make_unique<LoopController>(counter, state_count_, std::move(rows)));
}

Facts SequenceMap::Infer(const Inputs& in) const {
  Facts facts = ResultsOf(in.body(0), in.body(0).outputs().size());
  for (Fact& fact : facts) {
    Require(fact.is_tensor() && !fact.is_optional(), "the body gives {}, which is no tensor", fact);
    fact = Fact::Sequence(fact.type());
  }
  return facts;
}

Kernel SequenceMap::Prepare(const Inputs& in, const Facts& out) const {
  return Kernel::Controlled(std::make_unique<SequenceMapController>(input_count_, out));
}

}  // namespace sanderling
