// Works the thread pool under ThreadSanitizer. Every access here is a plain one, so the sanitizer
// reports any that the pool fails to order.
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

#include "base/thread_pool.h"

namespace sanderling {
namespace {

constexpr size_t kThreads = 4;
// Enough for any count to be shared.
constexpr size_t kItemCost = 1'000'000;

// Whether each of `count` items was visited once, and seen by the caller afterwards.
bool VisitsEachOnce(size_t count, std::vector<size_t>& items_by_thread) {
  std::vector<int> visits(count, 0);
  ParallelFor(count, kItemCost, [&](size_t begin, size_t end, size_t thread) {
    // Lets the others claim ranges, even on one core.
    std::this_thread::yield();
    ParallelFor(end - begin, kItemCost, [&](size_t first, size_t last, size_t /*thread*/) {
      for (size_t i = first; i < last; ++i) ++visits[begin + i];
    });
    items_by_thread[thread] += end - begin;
  });
  return visits == std::vector<int>(count, 1);
}

int ShareManyCounts() {
  StartThreads(kThreads);
  std::vector<size_t> items_by_thread(ThreadCount(), 0);
  size_t total = 0;
  for (size_t round = 0; round < 600 || items_by_thread[0] == total; ++round) {
    // A lower limit sends threads to sleep, and a higher one needs them woken.
    if (round % 20 == 0) {
      LimitThreads(kThreads - round / 20 % kThreads);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    total += round % 37;
    if (!VisitsEachOnce(round % 37, items_by_thread)) return 1;
  }
  std::printf("Other threads took %zu of %zu items.\n", total - items_by_thread[0], total);
  return 0;
}

}  // namespace
}  // namespace sanderling

int main() { return sanderling::ShareManyCounts(); }
