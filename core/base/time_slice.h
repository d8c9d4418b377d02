// Pauses a long kernel, so that a run can be aborted inside one. A paused kernel is called again
// from its start, and skips the part of its loops that it has done.
#ifndef SANDERLING_BASE_TIME_SLICE_H_
#define SANDERLING_BASE_TIME_SLICE_H_

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"

namespace sanderling {

// The time on a clock that never goes back.
double Milliseconds();

// How far a kernel has come. Its outermost ParallelFor loops are numbered as it reaches them.
struct Bookmark {
  size_t loop = 0;
  size_t item = 0;
};

class TimeSlice {
 public:
  // Starts now.
  explicit TimeSlice(double milliseconds);

  bool IsOver() const { return Milliseconds() >= deadline_; }

  // Calls `kernel` until it ends or the slice is over, and tells whether it has ended. If not,
  // call it again with the same `bookmark`, which is otherwise left at the start.
  bool Run(FunctionRef<void()> kernel, Bookmark& bookmark);

  // For ParallelFor. Calls `run(begin, end)` on the items that are left, in portions that keep
  // `threads` busy for about a slice. Outside Run, and in a nested loop, they are one portion.
  static void ForEachPortion(size_t count, size_t item_cost, size_t threads,
                             FunctionRef<void(size_t, size_t)> run);

 private:
  void CutLoop(size_t count, size_t item_cost, size_t threads,
               FunctionRef<void(size_t, size_t)> run);

  double deadline_;
  uint64_t portion_cost_;
  // Of the kernel that is running.
  Bookmark* bookmark_ = nullptr;
  size_t loops_ = 0;
  uint64_t cost_since_clock_ = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_BASE_TIME_SLICE_H_
