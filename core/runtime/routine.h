#ifndef SANDERLING_RUNTIME_ROUTINE_H_
#define SANDERLING_RUNTIME_ROUTINE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/graph.h"
#include "runtime/plan.h"

namespace sanderling {

struct Routine;

// What profiled runs have measured of one node.
struct NodeProfile {
  size_t calls = 0;
  double milliseconds = 0;
  double multiply_adds = 0;
  Facts inputs;  // Of the last call.
};

// A node at its place in the order of execution. Its values are numbered as slots.
struct Instruction {
  const Node* node;
  std::vector<size_t> inputs;
  size_t first_output;  // The others follow it.
  std::vector<Routine> bodies;

  // The last preparation, which a new plan takes over if the node's inputs have not changed.
  std::shared_ptr<const Prepared> prepared;
  // The plans that start here, the latest first.
  std::vector<std::unique_ptr<Plan>> plans;
  NodeProfile profile;
};

// A value of the graph.
struct Slot {
  static constexpr size_t kForever = SIZE_MAX;

  Wire wire;
  // The position of its last reader: kForever for a constant or an output of the graph.
  size_t last_use;
  // Whether a plan has found its elements from shapes alone. The plans after that one then depend
  // on those elements too, so that they can go on with the arithmetic on shapes.
  bool is_derived = false;
  // A constant, an input, or what has to outlive the plan that made it. Others are in the arena.
  Value value;
};

// A graph laid out for execution, with the state of its one activation: graphs do not recurse.
struct Routine {
  // Slot 0 stands for omitted inputs, and those of the graph follow.
  static constexpr size_t kFirstInput = 1;

  explicit Routine(const Graph& graph);
  Routine(Routine&&) noexcept;
  ~Routine();

  // Lets go of every value but the constants.
  void Clear();

  const Graph* graph;
  std::vector<Instruction> instructions;
  std::vector<Slot> slots;
  std::vector<size_t> outputs;
};

}  // namespace sanderling

#endif  // SANDERLING_RUNTIME_ROUTINE_H_
