#ifndef SANDERLING_RUNTIME_PLAN_H_
#define SANDERLING_RUNTIME_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/fact.h"
#include "graph/kernel.h"

namespace sanderling {

struct Instruction;
struct Routine;

// One node at one set of shapes.
struct Prepared {
  Facts inputs;
  Facts outputs;
  bool has_kernel = false;
  Kernel kernel;
};

// The nodes from some position on, as far as their shapes can be told from the values that exist
// there, with their kernels and their places in the arena. Most models have one plan for a whole
// run. A shape that depends on a computed value starts another, and a node with bodies has its own.
struct Plan {
  // What the plan takes for granted of a value from before it.
  struct Guard {
    const Value* value;
    ValueKind kind;
    Tensor expected;  // Its elements count only if it has a buffer.
  };

  // A value in the arena.
  struct Local {
    Value value;
    size_t offset;
  };

  struct Step {
    Instruction* instruction;
    std::shared_ptr<const Prepared> prepared;
    std::span<Value* const> inputs;
    std::span<Value* const> outputs;
    // The slots that it is the last to read.
    std::span<Value* const> expired;
    size_t scratch_offset = 0;
    // Whether any input lies outside the arena and is no constant, and so may have spare rows.
    bool has_outer_inputs = false;
    // Whether any output lies outside the arena, and so has to be set up before each call.
    bool has_outer_outputs = false;
    // A rough measure of its time, in elements.
    uint32_t effort = 0;
  };

  bool Fits() const;
  // Points the locals into an arena of at least `arena_bytes`.
  void Bind(std::byte* arena);

  std::vector<Guard> guards;
  std::vector<Step> steps;
  size_t end = 0;  // The position after its last node.
  size_t arena_bytes = 0;

  std::vector<Local> locals;
  std::byte* bound_arena = nullptr;
  // What the spans of the steps, and their inputs, point into.
  std::vector<Value*> operands;
  std::vector<Value> folded;
};

// Plans `routine` from `position` on, for the values that its slots hold now.
std::unique_ptr<Plan> MakePlan(Routine& routine, size_t position);

}  // namespace sanderling

#endif  // SANDERLING_RUNTIME_PLAN_H_
