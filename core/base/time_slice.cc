#include "base/time_slice.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/checked.h"

namespace sanderling {
namespace {

// The multiply-adds of a slow core. Smaller portions would cost a product its blocking.
constexpr double kCostPerMillisecond = 6e6;
// Reading the clock costs as much as a small kernel.
constexpr double kMinPortionCost = 5e4;
constexpr double kMaxPortionCost = 1e12;

struct Paused {};

// Null inside a loop, so the pool's threads never see one.
constinit TimeSlice* current_slice = nullptr;

// Makes `slice` the current one for its lifetime.
class Entered {
 public:
  explicit Entered(TimeSlice* slice) : previous_(std::exchange(current_slice, slice)) {}
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;
  ~Entered() { current_slice = previous_; }

 private:
  TimeSlice* previous_;
};

}  // namespace

double Milliseconds() {
  using Duration = std::chrono::duration<double, std::milli>;
  return Duration(std::chrono::steady_clock::now().time_since_epoch()).count();
}

TimeSlice::TimeSlice(double milliseconds)
    : deadline_(Milliseconds() + milliseconds),
      portion_cost_(static_cast<uint64_t>(
          std::clamp(milliseconds * kCostPerMillisecond, kMinPortionCost, kMaxPortionCost))) {}

bool TimeSlice::Run(FunctionRef<void()> kernel, Bookmark& bookmark) {
  const Entered entered(this);
  bookmark_ = &bookmark;
  loops_ = 0;
  cost_since_clock_ = 0;
  try {
    kernel();
  } catch (const Paused&) {
    return false;
  }
  bookmark = {};
  return true;
}

void TimeSlice::ForEachPortion(size_t count, size_t item_cost, size_t threads,
                               FunctionRef<void(size_t, size_t)> run) {
  current_slice != nullptr ? current_slice->CutLoop(count, item_cost, threads, run) : run(0, count);
}

void TimeSlice::CutLoop(size_t count, size_t item_cost, size_t threads,
                        FunctionRef<void(size_t, size_t)> run) {
  if (loops_++ < bookmark_->loop) return;
  const Entered nested(nullptr);
  const uint64_t most =
      threads * CeilDivide<uint64_t>(portion_cost_, std::max<size_t>(item_cost, 1));
  for (size_t& item = bookmark_->item; item < count;) {
    if (cost_since_clock_ >= threads * portion_cost_ / 2) {
      if (IsOver()) throw Paused();
      cost_since_clock_ = 0;
    }
    const uint64_t left = count - item;
    const uint64_t portion = left <= most ? left : CeilDivide(left, CeilDivide(left, most));
    run(item, item + portion);
    item += portion;
    cost_since_clock_ += portion * item_cost;
  }
  *bookmark_ = {.loop = loops_};
}

}  // namespace sanderling
