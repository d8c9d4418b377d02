#include "base/thread_pool.h"

#ifdef SANDERLING_THREADS
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#endif

namespace sanderling {

#ifdef SANDERLING_THREADS
namespace {

// Handing work to a spinning thread and fetching its data costs about 2 us, in which a core does
// some 50,000 multiply-adds.
constexpr uint64_t kMinCostPerThread = 60'000;

// A few ranges for each thread even out a slow or late one; more would only cost locality.
constexpr uint64_t kRangesPerThread = 4;

// About 100 us of polling bridges the gap between two operators, where a sleep would cost 50 us.
constexpr int kSpins = 200'000;

constexpr size_t kMaxThreads = 64;

// The caller claims ranges like any worker and waits only for those that others have claimed, so a
// thread that is asleep, or never starts, delays nobody.
class Pool {
 public:
  void Start(size_t count) {
    for (; size_ < std::min(count, kMaxThreads); ++size_) {
      pthread_t thread{};
      if (pthread_create(&thread, nullptr, &Pool::Enter, this) != 0) break;
      pthread_detach(thread);
    }
  }

  size_t size() const { return size_; }
  void set_limit(size_t count) { limit_ = std::max<size_t>(count, 1); }

  void For(size_t count, size_t item_cost, FunctionRef<void(size_t, size_t, size_t)> body) {
    const uint64_t worthwhile = uint64_t{count} * item_cost / kMinCostPerThread;
    const auto threads = std::min<uint64_t>({size_, limit_.load(), count, worthwhile});
    if (threads < 2 || body_ != nullptr) return body(0, count, current_thread);

    body_ = &body;
    count_ = count;
    ranges_ = static_cast<int>(std::min<uint64_t>({count, threads * kRangesPerThread, worthwhile}));
    unfinished_ = ranges_;
    unclaimed_ = ranges_;
    if (sleepers_ > 0) Wake();
    Work();
    while (unfinished_ > 0) {
    }
    body_ = nullptr;
  }

 private:
  static void* Enter(void* pool) {
    static_cast<Pool*>(pool)->Serve();
    return nullptr;
  }

  [[noreturn]] void Serve() {
    current_thread = ++joined_;
    while (true) {
      for (int spin = 0; spin < kSpins && current_thread < limit_; ++spin) {
        if (Work()) spin = 0;
      }
      Sleep();
    }
  }

  // Runs ranges until none is left, and tells whether there were any.
  bool Work() {
    bool worked = false;
    for (int left = unclaimed_; left > 0; left = unclaimed_) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      const uint64_t range = ranges_ - left;
      (*body_)(range* count_ / ranges_, (range + 1) * count_ / ranges_, current_thread);
      --unfinished_;
      worked = true;
    }
    return worked;
  }

  void Sleep() {
    pthread_mutex_lock(&mutex_);
    ++sleepers_;
    while (unclaimed_ == 0 || current_thread >= limit_) pthread_cond_wait(&work_posted_, &mutex_);
    --sleepers_;
    pthread_mutex_unlock(&mutex_);
  }

  void Wake() {
    pthread_mutex_lock(&mutex_);
    pthread_cond_broadcast(&work_posted_);
    pthread_mutex_unlock(&mutex_);
  }

  static inline thread_local size_t current_thread = 0;

  size_t size_ = 1;
  std::atomic<size_t> limit_ = kMaxThreads;
  std::atomic<size_t> joined_ = 0;

  // The job: written before `unclaimed_` is raised, and read only after a successful claim.
  const FunctionRef<void(size_t, size_t, size_t)>* body_ = nullptr;
  size_t count_ = 0;
  int ranges_ = 0;
  alignas(64) std::atomic<int> unclaimed_ = 0;
  alignas(64) std::atomic<int> unfinished_ = 0;

  std::atomic<int> sleepers_ = 0;
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t work_posted_ = PTHREAD_COND_INITIALIZER;
};

constinit Pool pool;

}  // namespace

void StartThreads(size_t count) { pool.Start(count); }

void LimitThreads(size_t count) { pool.set_limit(count); }

size_t ThreadCount() { return pool.size(); }

void ParallelFor(size_t count, size_t item_cost, FunctionRef<void(size_t, size_t, size_t)> body) {
  if (count > 0) pool.For(count, item_cost, body);
}

#else

void StartThreads(size_t /*count*/) {}

void LimitThreads(size_t /*count*/) {}

size_t ThreadCount() { return 1; }

void ParallelFor(size_t count, size_t /*item_cost*/,
                 FunctionRef<void(size_t, size_t, size_t)> body) {
  if (count > 0) body(0, count, 0);
}

#endif  // SANDERLING_THREADS

}  // namespace sanderling
