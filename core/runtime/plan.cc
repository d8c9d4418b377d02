#include "runtime/plan.h"

#include <algorithm>
#include <forward_list>
#include <utility>

#include "base/checked.h"
#include "graph/blame.h"
#include "graph/evaluate.h"
#include "runtime/arena_layout.h"
#include "runtime/routine.h"

namespace sanderling {
namespace {

// What a call costs beyond its elements, in elements.
constexpr size_t kCallEffort = 200;

// Where the value of a slot is while the plan runs.
struct Placement {
  enum class Home : uint8_t {
    kSlot,    // In the routine's slot, in memory of its own.
    kArena,   // At `offset`, within `block`.
    kFolded,  // A constant of the plan.
  };

  const Fact* fact = nullptr;  // Null until the planner has met the value.
  Home home = Home::kSlot;
  size_t block = 0;  // The slot that owns the memory: itself, unless it is a view.
  size_t offset = 0;
  size_t guard = 0;  // One more than its index, for a value from before the plan.
  Value* value = nullptr;

  // For the owner of a block: the last reader of anything in it, and its place in the arena.
  size_t block_last_use = 0;
  size_t block_offset = 0;
  size_t block_bytes = 0;
};
using Home = Placement::Home;

size_t BytesOf(const Fact& fact) {
  return CheckedBytes({fact.shape().Count(), ByteWidth(fact.type())});
}

class Planner {
 public:
  Planner(Routine& routine, size_t first)
      : routine_(routine), first_(first), placements_(routine.slots.size()) {}

  std::unique_ptr<Plan> Make() {
    plan_->end = first_;
    try {
      while (plan_->end < routine_.instructions.size() && Extend()) {
      }
    } catch (const Error& error) {
      throw Blame(error, *routine_.instructions[plan_->end].node, input_facts_);
    }
    FindBlocks();
    Reserve();
    for (size_t position = first_; position < plan_->end; ++position) AddStep(position);
    plan_->arena_bytes = layout_.size();
    return std::move(plan_);
  }

 private:
  // Takes in the next node if it can. Tells whether to go on.
  bool Extend() {
    Instruction& instruction = routine_.instructions[plan_->end];
    const Node& node = *instruction.node;
    // A body uses the arena for its own plans.
    if (!node.bodies.empty() && plan_->end > first_) return false;
    input_facts_.clear();
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const Placement& input = placements_[instruction.inputs[i]];
      if (input.fact == nullptr || input.guard != 0) continue;
      const bool is_settled =
          node.op->is_parameter(i) ? input.fact->constant() != nullptr : input.fact->is_concrete();
      if (!is_settled) return false;
    }
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      input_facts_.push_back(FactOf(instruction.inputs[i], node.op->is_parameter(i)));
    }

    Prepare(instruction);
    const Facts& outputs = instruction.prepared->outputs;
    for (size_t i = 0; i < outputs.size(); ++i) {
      placements_[instruction.first_output + i].fact = &outputs[i];
    }
    ++plan_->end;
    return node.bodies.empty();
  }

  // Guards whatever it learns from a value that another plan or the caller made.
  const Fact* FactOf(size_t index, bool with_elements) {
    static const Fact none;
    const Slot& slot = routine_.slots[index];
    Placement& placement = placements_[index];
    if (slot.wire == nullptr) return &none;
    if (slot.wire->fact.constant() != nullptr) return &slot.wire->fact;
    if (placement.fact == nullptr) {
      const Tensor& tensor = slot.value.tensor();
      plan_->guards.push_back(
          {&slot.value, slot.value.kind(), {tensor.type(), tensor.shape(), nullptr, nullptr}});
      placement.guard = plan_->guards.size();
      placement.fact = &observed_.emplace_front(Fact::Of(slot.value));
    }
    if ((with_elements || slot.is_derived) && placement.guard != 0 && slot.value.is_tensor() &&
        placement.fact->constant() == nullptr) {
      Tensor& expected = plan_->guards[placement.guard - 1].expected;
      expected = slot.value.tensor().Clone();
      placement.fact = &observed_.emplace_front(Fact::Constant(expected));
    }
    return placement.fact;
  }

  void Prepare(Instruction& instruction) {
    if (instruction.prepared &&
        std::ranges::equal(instruction.prepared->inputs, input_facts_,
                           [](const Fact& a, const Fact* b) { return a == *b; })) {
      return;
    }
    const Node& node = *instruction.node;
    const Inputs in(input_facts_, node.bodies);
    auto prepared = std::make_shared<Prepared>();
    for (const Fact* fact : input_facts_) prepared->inputs.push_back(*fact);
    prepared->outputs = InferAndFold(*node.op, in, !node.bodies.empty());
    if (prepared->outputs.size() != node.outputs.size()) {
      Fail(ErrorCode::kInternal, "the number of outputs depends on the shapes");
    }
    for (const Fact& fact : prepared->outputs) {
      if (fact.is_concrete()) BytesOf(fact);  // An output that is too large is this node's fault.
    }
    prepared->has_kernel = !node.bodies.empty() || !NeedsNoKernel(prepared->outputs);
    if (prepared->has_kernel) prepared->kernel = node.op->Prepare(in, prepared->outputs);
    instruction.prepared = std::move(prepared);
  }

  // Groups each value with its views, and puts in the arena the groups that die within the plan.
  void FindBlocks() {
    ForEachOutput([&](const Instruction& instruction, size_t index, Placement& placement) {
      const Prepared& prepared = *instruction.prepared;
      const size_t slot = instruction.first_output + index;
      const size_t last_use = routine_.slots[slot].last_use;
      placement.block = slot;
      if (!prepared.has_kernel) {
        const bool is_constant = placement.fact->constant() != nullptr;
        // An empty value is a constant whatever computes it, even on a GPU.
        routine_.slots[slot].is_derived |=
            is_constant && !placement.fact->contents().value_or(Dims()).empty();
        if (last_use < plan_->end) placement.home = is_constant ? Home::kFolded : Home::kArena;
      } else if (prepared.kernel.is_view()) {
        const Placement& source = placements_[instruction.inputs[0]];
        if (source.home == Home::kArena) {
          placement.home = Home::kArena;
          placement.block = source.block;
        }
      } else if (placement.fact->is_concrete() && placement.fact->type() != ElementType::kString &&
                 instruction.bodies.empty() && !prepared.kernel.sets_outputs() &&
                 !UpdatesOuterValue(instruction)) {
        placement.home = Home::kArena;
      }
      size_t& block_last_use = placements_[placement.block].block_last_use;
      block_last_use = std::max(block_last_use, last_use);
    });
    ForEachOutput([&](const Instruction&, size_t, Placement& placement) {
      if (placements_[placement.block].block_last_use >= plan_->end) placement.home = Home::kSlot;
    });
  }

  // Such a value, as a Loop's state, is better changed where it is than copied into the arena.
  bool UpdatesOuterValue(const Instruction& instruction) const {
    if (!instruction.prepared->kernel.updates()) return false;
    const size_t input = instruction.inputs[0];
    const size_t position = &instruction - routine_.instructions.data();
    return placements_[input].home == Home::kSlot && routine_.slots[input].last_use == position;
  }

  void ForEachOutput(FunctionRef<void(const Instruction&, size_t, Placement&)> visit) {
    for (size_t position = first_; position < plan_->end; ++position) {
      const Instruction& instruction = routine_.instructions[position];
      for (size_t i = 0; i < instruction.node->outputs.size(); ++i) {
        visit(instruction, i, placements_[instruction.first_output + i]);
      }
    }
  }

  // Steps point into these vectors, so they must not grow later.
  void Reserve() {
    size_t operands = 0;
    size_t locals = 0;
    size_t folded = 0;
    ForEachOutput([&](const Instruction& instruction, size_t index, const Placement& placement) {
      operands += 2 * (1 + (index == 0 ? instruction.inputs.size() : 0));
      locals += placement.home == Home::kArena ? 1 : 0;
      folded += placement.home == Home::kFolded ? 1 : 0;
    });
    plan_->operands.reserve(operands);
    plan_->locals.reserve(locals);
    plan_->folded.reserve(folded);
  }

  void AddStep(size_t position) {
    Instruction& instruction = routine_.instructions[position];
    const Prepared& prepared = *instruction.prepared;
    std::vector<size_t> slots = instruction.inputs;
    Plan::Step step{&instruction, instruction.prepared};
    for (size_t i = 0; i < prepared.outputs.size(); ++i) {
      slots.push_back(instruction.first_output + i);
      Place(instruction, i, position);
      step.has_outer_outputs |= placements_[slots.back()].home == Home::kSlot;
    }
    step.scratch_offset = layout_.Take(prepared.kernel.scratch_bytes());
    layout_.Give(step.scratch_offset, prepared.kernel.scratch_bytes());

    std::vector<Value*>& operands = plan_->operands;
    Value** const begin = operands.data() + operands.size();
    uint64_t effort = kCallEffort;
    for (const size_t slot : slots) {
      Value* local = placements_[slot].value;
      operands.push_back(local != nullptr ? local : &routine_.slots[slot].value);
      const Fact* fact = placements_[slot].fact;
      const bool is_planned = fact != nullptr && fact->is_concrete();
      effort += is_planned ? fact->shape().Count() : operands.back()->tensor().count();
    }
    for (const size_t slot : slots) Retire(slot, position);
    step.inputs = {begin, instruction.inputs.size()};
    step.outputs = {begin + instruction.inputs.size(), prepared.outputs.size()};
    step.expired = {begin + slots.size(), operands.data() + operands.size()};
    step.effort = std::min<uint64_t>(effort, INT32_MAX);

    for (size_t i = 0; i < instruction.inputs.size() && prepared.has_kernel; ++i) {
      const Placement& input = placements_[instruction.inputs[i]];
      step.has_outer_inputs |= input.home == Home::kSlot && input.fact != nullptr;
    }

    const bool is_idle = !prepared.has_kernel || prepared.kernel.is_view();
    if (!is_idle || step.has_outer_outputs || !step.expired.empty()) {
      plan_->steps.push_back(std::move(step));
    }
  }

  void Place(const Instruction& instruction, size_t index, size_t position) {
    const size_t slot = instruction.first_output + index;
    Placement& placement = placements_[slot];
    const Fact& fact = *placement.fact;
    if (placement.home == Home::kFolded) {
      placement.value = &plan_->folded.emplace_back(*fact.constant());
    }
    if (placement.home != Home::kArena) return;

    const Prepared& prepared = *instruction.prepared;
    if (prepared.kernel.is_view()) {
      placement.offset =
          placements_[instruction.inputs[0]].offset + prepared.kernel.view_offset(index);
    } else if (const Placement* spent =
                   index == 0 ? FindSpentInput(instruction, position) : nullptr) {
      Placement& block = placements_[spent->block];
      placement.offset = spent->offset;
      placement.block_offset = block.block_offset;
      placement.block_bytes = std::exchange(block.block_bytes, 0);
    } else {
      placement.block_bytes = BytesOf(fact);
      placement.offset = placement.block_offset = layout_.Take(placement.block_bytes);
    }
    plan_->locals.push_back(
        {Tensor(fact.type(), fact.shape(), nullptr, nullptr), placement.offset});
    placement.value = &plan_->locals.back().value;
  }

  // An input whose memory output 0 may take: nothing else in its block is read now or later.
  const Placement* FindSpentInput(const Instruction& instruction, size_t position) const {
    const Prepared& prepared = *instruction.prepared;
    const auto is_offered = [&](size_t i) {
      return i < 32 && ((prepared.kernel.in_place_inputs() >> i) & 1) != 0;
    };
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const Placement& input = placements_[instruction.inputs[i]];
      bool is_spent = is_offered(i) && input.home == Home::kArena &&
                      placements_[input.block].block_last_use == position &&
                      BytesOf(*input.fact) == BytesOf(prepared.outputs[0]) &&
                      input.offset % ByteWidth(prepared.outputs[0].type()) == 0;
      for (size_t j = 0; is_spent && j < instruction.inputs.size(); ++j) {
        const Placement& other = placements_[instruction.inputs[j]];
        is_spent = other.block != input.block || (&other == &input && is_offered(j));
      }
      if (is_spent) return &input;
    }
    return nullptr;
  }

  // Frees what `slot` holds if the node at `position` is the last to need it.
  void Retire(size_t slot, size_t position) {
    const Placement& placement = placements_[slot];
    Placement& block = placements_[placement.block];
    if (placement.home == Home::kArena && block.block_last_use == position) {
      layout_.Give(block.block_offset, std::exchange(block.block_bytes, 0));
    }
    if (placement.home == Home::kSlot && routine_.slots[slot].last_use == position) {
      plan_->operands.push_back(&routine_.slots[slot].value);
    }
  }

  Routine& routine_;
  size_t first_;
  std::unique_ptr<Plan> plan_ = std::make_unique<Plan>();
  std::vector<Placement> placements_;
  std::forward_list<Fact> observed_;
  std::vector<const Fact*> input_facts_;
  ArenaLayout layout_;
};

}  // namespace

bool Plan::Fits() const {
  return std::ranges::all_of(guards, [](const Guard& guard) {
    const Tensor& actual = guard.value->tensor();
    return guard.value->kind() == guard.kind && actual.type() == guard.expected.type() &&
           actual.shape() == guard.expected.shape() &&
           (!guard.expected.buffer() || Identical(actual, guard.expected));
  });
}

void Plan::Bind(std::byte* arena) {
  if (std::exchange(bound_arena, arena) == arena) return;
  for (Local& local : locals) local.value.tensor().Rebind(nullptr, arena + local.offset);
}

std::unique_ptr<Plan> MakePlan(Routine& routine, size_t position) {
  return Planner(routine, position).Make();
}

}  // namespace sanderling
