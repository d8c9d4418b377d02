#ifndef SANDERLING_RUNTIME_EXECUTOR_H_
#define SANDERLING_RUNTIME_EXECUTOR_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "base/time_slice.h"
#include "runtime/buffer_pool.h"
#include "runtime/routine.h"

namespace sanderling {

// Runs one graph, a slice of time at a time. All its state is in explicit frames, so a run can be
// paused or dropped between any two kernels, however deep in loops it is, and inside a long one.
class Executor {
 public:
  // `graph` and `pool` must outlive it. With `is_frugal` the arena is never larger than the present
  // plan needs, so that what a run holds does not depend on the runs before it.
  Executor(const Graph& graph, BufferPool& pool, bool is_frugal = false);

  // Begins a run. It takes the values out of `inputs`, which must own their memory.
  void Start(std::vector<Value>& inputs, bool profile);
  // Works for about `milliseconds`, and tells whether the run is complete.
  bool Advance(double milliseconds);
  const Value& output(size_t index) const { return main_.slots[main_.outputs[index]].value; }
  // Lets go of the values of the run, complete or not.
  void Reset();
  // Frees the memory that one run leaves for the next, unless a run is using it.
  void DropIdleArena();

  // Its instructions hold what the last profiled run measured.
  const Routine& routine() const { return main_; }

 private:
  struct Frame {
    Routine* routine;
    Plan* plan = nullptr;  // Null before the first.
    size_t step = 0;
  };

  void Enter(Routine& routine, std::vector<Value>& arguments);
  void ChoosePlan(Frame& frame, size_t position);
  void Return();

  Call CallOf(const Plan::Step& step) const;
  void Execute(const Plan::Step& step, TimeSlice& slice);
  void CallKernel(const Plan::Step& step, TimeSlice& slice);
  void SetUpOuterOutputs(const Plan::Step& step);
  bool MayUpdateInput(const Plan::Step& step) const;
  void Follow(const Plan::Step& step, Controller::Next next);
  void Finish(const Plan::Step& step);
  // Gives the exception that is being handled the name of the node of `step`.
  [[noreturn]] static void RethrowFrom(const Plan::Step& step);

  Routine main_;
  BufferPool& pool_;
  bool is_frugal_;
  std::unique_ptr<Buffer> arena_;
  std::vector<Frame> frames_;
  // The arguments or the results of a body, on their way.
  std::vector<Value> passed_;
  // Whether the latest step has yet to finish, and how far it has come.
  bool is_paused_ = false;
  Bookmark bookmark_;
  bool profiling_ = false;
  bool is_complete_ = false;
};

}  // namespace sanderling

#endif  // SANDERLING_RUNTIME_EXECUTOR_H_
