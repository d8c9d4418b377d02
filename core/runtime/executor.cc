#include "runtime/executor.h"

#include <algorithm>
#include <new>
#include <utility>

#include "graph/blame.h"
#include "ops/control/control_flow.h"

namespace sanderling {
namespace {

// Enough for a few sizes of image or of batch. A decoder whose past is longer at every token finds
// none of them again: each step is planned anew, with the kernels whose inputs are unchanged.
constexpr size_t kMaxPlans = 4;

// Reading the clock is a call into JavaScript, which costs as much as a small kernel. It is read
// after about this many elements.
constexpr size_t kEffortPerClockReading = 50'000;
constexpr size_t kPlanEffort = 500;

std::vector<const Fact*> InputFacts(const Plan::Step& step) {
  std::vector<const Fact*> facts;
  for (const Fact& fact : step.prepared->inputs) facts.push_back(&fact);
  return facts;
}

void RecordCall(const Plan::Step& step) {
  const Node& node = *step.instruction->node;
  const std::vector<const Fact*> facts = InputFacts(step);
  const Dim count =
      node.op->Count(Inputs(facts, node.bodies), step.prepared->outputs).multiply_adds;
  NodeProfile& profile = step.instruction->profile;
  ++profile.calls;
  profile.multiply_adds += count.is_integer() ? static_cast<double>(count.value()) : 0;
  profile.inputs = step.prepared->inputs;
}

void ClearProfile(Routine& routine) {
  for (Instruction& instruction : routine.instructions) {
    instruction.profile = {};
    for (Routine& body : instruction.bodies) ClearProfile(body);
  }
}

void MakeContiguous(Value& value) {
  if (!value.tensor().is_contiguous()) value = value.tensor().Contiguous();
}

// Captures are only passed on, so they stay as they are.
void CloseGaps(const Plan::Step& step) {
  const Node& node = *step.instruction->node;
  for (size_t i = 0; i < step.inputs.size() - node.capture_count; ++i) {
    if (!node.op->reads_spaced(i)) MakeContiguous(*step.inputs[i]);
  }
}

// Every other slot has expired by the end of a routine.
void ClearEnds(Routine& routine) {
  const auto clear = [&](size_t index) {
    Slot& slot = routine.slots[index];
    if (slot.wire->fact.constant() == nullptr) slot.value = Value();
  };
  for (size_t i = 0; i < routine.graph->inputs().size(); ++i) clear(Routine::kFirstInput + i);
  for (const size_t output : routine.outputs) clear(output);
}

// A controller that is interrupted still holds the rows that it has gathered. Its node has plans to
// itself, and `step` goes with them.
void DropController(const Plan::Step& step) {
  if (step.prepared->kernel.controller() == nullptr) return;
  Instruction& instruction = *step.instruction;
  instruction.prepared.reset();
  instruction.plans.clear();
}

}  // namespace

Executor::Executor(const Graph& graph, BufferPool& pool, bool is_frugal)
    : main_(graph), pool_(pool), is_frugal_(is_frugal), arena_(std::make_unique<Buffer>(0)) {}

void Executor::Start(std::vector<Value>& inputs, bool profile) {
  Reset();
  profiling_ = profile;
  if (profile) ClearProfile(main_);
  Enter(main_, inputs);
}

void Executor::DropIdleArena() {
  if (frames_.empty()) arena_ = std::make_unique<Buffer>(0);
}

void Executor::Reset() {
  if (is_complete_) ClearEnds(main_);
  passed_.clear();
  for (const Frame& frame : frames_) {
    frame.routine->Clear();
    if (frame.step > 0) DropController(frame.plan->steps[frame.step - 1]);
  }
  // A run that was cut short may have filled the memory, and says nothing of the next one.
  if (!frames_.empty()) pool_.DropIdle();
  frames_.clear();
  bookmark_ = {};
  is_paused_ = false;
  is_complete_ = false;
}

bool Executor::Advance(double milliseconds) {
  if (frames_.empty()) return is_complete_;
  TimeSlice slice(milliseconds);
  size_t effort = 0;
  while (!frames_.empty()) {
    Frame& frame = frames_.back();
    if (is_paused_ || (frame.plan != nullptr && frame.step < frame.plan->steps.size())) {
      const Plan::Step& step = frame.plan->steps[is_paused_ ? frame.step - 1 : frame.step++];
      effort += step.effort;
      const bool waits = step.prepared->kernel.waits();
      Execute(step, slice);
      if (is_paused_ || waits) break;
    } else {
      effort += kPlanEffort;
      const size_t position = frame.plan != nullptr ? frame.plan->end : 0;
      position < frame.routine->instructions.size() ? ChoosePlan(frame, position) : Return();
    }
    if (effort >= kEffortPerClockReading) {
      if (slice.IsOver()) break;
      effort = 0;
    }
  }
  return is_complete_;
}

void Executor::Enter(Routine& routine, std::vector<Value>& arguments) {
  frames_.push_back({&routine});
  for (size_t i = 0; i < arguments.size(); ++i) {
    routine.slots[Routine::kFirstInput + i].value = std::exchange(arguments[i], Value());
  }
}

void Executor::ChoosePlan(Frame& frame, size_t position) {
  std::vector<std::unique_ptr<Plan>>& plans = frame.routine->instructions[position].plans;
  auto found = std::ranges::find_if(plans, &Plan::Fits);
  if (found == plans.end()) {
    if (plans.size() == kMaxPlans) plans.pop_back();
    found = plans.insert(plans.end(), MakePlan(*frame.routine, position));
  }
  std::rotate(plans.begin(), found, found + 1);
  Plan& plan = *plans.front();

  if (is_frugal_ ? plan.arena_bytes != arena_->size() : plan.arena_bytes > arena_->size()) {
    // With room to spare, for shapes that grow a little with each run. Nothing lives in it now.
    const size_t roomy = std::min(arena_->size() + arena_->size() / 8, kMaxBufferBytes);
    arena_ = std::make_unique<Buffer>(0);
    arena_ = std::make_unique<Buffer>(std::max(plan.arena_bytes, is_frugal_ ? 0 : roomy));
  }
  plan.Bind(arena_->data());
  frame.plan = &plan;
  frame.step = 0;
}

void Executor::Return() {
  Routine& routine = *frames_.back().routine;
  frames_.pop_back();
  if (frames_.empty()) {
    is_complete_ = true;
    return;
  }
  passed_.clear();
  for (const size_t output : routine.outputs) passed_.push_back(routine.slots[output].value);
  ClearEnds(routine);

  const Frame& caller = frames_.back();
  const Plan::Step& step = caller.plan->steps[caller.step - 1];
  Controller::Next next;
  try {
    // An If only passes its results on, as a merged decoder does its cache.
    if (step.instruction->node->As<If>() == nullptr) std::ranges::for_each(passed_, MakeContiguous);
    next = step.prepared->kernel.controller()->Resume(CallOf(step), passed_);
  } catch (const std::exception&) {
    RethrowFrom(step);
  }
  Follow(step, next);
}

Call Executor::CallOf(const Plan::Step& step) const {
  return {step.inputs, step.outputs, arena_->data() + step.scratch_offset, step.expired};
}

void Executor::Execute(const Plan::Step& step, TimeSlice& slice) {
  const Kernel& kernel = step.prepared->kernel;
  Controller::Next next;
  try {
    if (step.has_outer_inputs) CloseGaps(step);
    if (step.has_outer_outputs && !is_paused_) SetUpOuterOutputs(step);
    if (kernel.controller() != nullptr) {
      passed_.clear();
      next = kernel.controller()->Start(CallOf(step), passed_);
    } else if (step.prepared->has_kernel && !kernel.is_view()) {
      CallKernel(step, slice);
    }
  } catch (const std::exception&) {
    RethrowFrom(step);
  }
  if (!is_paused_) Follow(step, next);
}

void Executor::CallKernel(const Plan::Step& step, TimeSlice& slice) {
  const Kernel& kernel = step.prepared->kernel;
  const auto call = [&] { kernel(CallOf(step)); };
  const double start = profiling_ ? Milliseconds() : 0;
  if (kernel.is_pausable()) {
    is_paused_ = !slice.Run(call, bookmark_);
  } else {
    call();
  }
  if (!profiling_) return;
  step.instruction->profile.milliseconds += Milliseconds() - start;
  if (!is_paused_) RecordCall(step);
}

bool Executor::MayUpdateInput(const Plan::Step& step) const {
  if (!step.prepared->kernel.updates() || !CallOf(step).is_last_use(0)) return false;
  // A buffer owns the strings that it has held, and would gather ever more.
  const Tensor& input = step.inputs[0]->tensor();
  return input.type() != ElementType::kString && pool_.IsSoleUser(input);
}

void Executor::SetUpOuterOutputs(const Plan::Step& step) {
  const Prepared& prepared = *step.prepared;
  Slot* const slots = &frames_.back().routine->slots[step.instruction->first_output];
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const Fact& fact = prepared.outputs[i];
    Value& output = slots[i].value;
    if (&output != step.outputs[i] || !fact.is_concrete() || prepared.kernel.sets_outputs())
      continue;
    if (prepared.kernel.is_view()) {
      const Tensor& source = step.inputs[0]->tensor();
      output = Tensor(fact.type(), fact.shape(), source.buffer(),
                      source.data() + prepared.kernel.view_offset(i));
    } else if (!prepared.has_kernel && fact.constant() != nullptr) {
      output = *fact.constant();
    } else if (i == 0 && MayUpdateInput(step)) {
      output = *step.inputs[0];
    } else {
      output = pool_.NewTensor(fact.type(), fact.shape());
    }
  }
}

void Executor::Follow(const Plan::Step& step, Controller::Next next) {
  if (!next) return Finish(step);
  Routine& body = step.instruction->bodies[*next];
  if (body.graph->fault()) throw Error(*body.graph->fault());
  for (const Value* capture : step.inputs.last(step.instruction->node->capture_count)) {
    passed_.push_back(*capture);
  }
  Enter(body, passed_);
}

void Executor::Finish(const Plan::Step& step) {
  if (step.has_outer_outputs && step.prepared->has_kernel && !step.prepared->kernel.is_view()) {
    // A kernel moves strings as handles, which point into its inputs. A shared tensor is not new.
    for (const Value* output : step.outputs) {
      const Tensor& tensor = output->tensor();
      if (tensor.buffer().use_count() == 1) tensor.AdoptStrings();
    }
  }
  for (Value* value : step.expired) *value = Value();
}

void Executor::RethrowFrom(const Plan::Step& step) {
  const Node& node = *step.instruction->node;
  try {
    throw;
  } catch (const Error& error) {
    throw Blame(error, node, InputFacts(step));
  } catch (const std::bad_alloc&) {
    throw Blame({ErrorCode::kOutOfMemory, "there is no memory left"}, node, InputFacts(step));
  }
}

}  // namespace sanderling
