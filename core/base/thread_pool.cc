#include "base/thread_pool.h"

#ifdef SANDERLING_THREADS
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#endif

#include "base/time_slice.h"

namespace sanderling {

#ifdef SANDERLING_THREADS
namespace {

// Handing work to a spinning thread and fetching its data costs about 2 us, in which a core does
// some 50,000 multiply-adds.
// ThreadSanitizer should see even the small loops of a test shared.
constexpr uint64_t kMinCostPerThread = __has_feature(thread_sanitizer) ? 1 : 60'000;

// Each range of a share is half of what is left, but for the last. The long ones keep a kernel's
// blocking, and the short ones even out a slow or late thread.
constexpr uint64_t kMaxRangesPerShare = 5;

// About 100 us of polling bridges the gap between two operators, where a sleep would cost 50 us.
constexpr int kSpins = 200'000;

constexpr size_t kMaxThreads = 64;

using Body = FunctionRef<void(size_t, size_t, size_t)>;

// A thread starts on the same share of every loop, whose data its cache may still hold, and then
// helps with the others. The caller claims ranges like any worker and waits only for those that
// others have claimed, so a thread that is asleep, or never starts, delays nobody.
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

  size_t threads() const { return std::min(size_, limit_.load()); }

  void For(size_t begin, size_t end, size_t item_cost, Body body) {
    const uint64_t count = end - begin;
    const uint64_t worthwhile = std::min(count, count * item_cost / kMinCostPerThread);
    const auto shares = std::min<uint64_t>(threads(), worthwhile);
    if (shares < 2 || body_ != nullptr) return body(begin, end, current_thread);

    body_ = &body;
    ranges_ = static_cast<int>(
        std::min<uint64_t>(std::bit_width(worthwhile / shares), kMaxRangesPerShare));
    unfinished_ = static_cast<int>(shares) * ranges_;
    share_count_ = shares;
    for (size_t i = 0; i < shares; ++i) {
      shares_[i].begin = begin + i * count / shares;
      shares_[i].end = begin + (i + 1) * count / shares;
      shares_[i].unclaimed = ranges_;
    }
    ++jobs_;
    if (sleepers_ > 0) Wake();
    Work();
    while (unfinished_ > 0) {
    }
    body_ = nullptr;
  }

 private:
  struct alignas(64) Share {
    size_t begin = 0;
    size_t end = 0;
    std::atomic<int> unclaimed = 0;
  };

  static void* Enter(void* pool) {
    static_cast<Pool*>(pool)->Serve();
    return nullptr;
  }

  [[noreturn]] void Serve() {
    current_thread = ++joined_;
    for (uint32_t seen = 0;; Work()) seen = AwaitJobAfter(seen);
  }

  // Runs ranges until none is left.
  void Work() {
    const size_t count = share_count_;
    for (size_t i = 0; i < count; ++i) {
      Share& share = shares_[(current_thread + i) % count];
      for (int left = share.unclaimed; left > 0; left = share.unclaimed) {
        if (!share.unclaimed.compare_exchange_weak(left, left - 1)) continue;
        const size_t rest = (share.end - share.begin) >> (ranges_ - left);
        (*body_)(share.end - rest, share.end - (left > 1 ? rest / 2 : 0), current_thread);
        --unfinished_;
      }
    }
  }

  uint32_t AwaitJobAfter(uint32_t seen) {
    for (int spin = 0; spin < kSpins && current_thread < limit_; ++spin) {
      if (jobs_ != seen) return jobs_;
    }
    pthread_mutex_lock(&mutex_);
    ++sleepers_;
    while (jobs_ == seen || current_thread >= limit_) pthread_cond_wait(&work_posted_, &mutex_);
    --sleepers_;
    pthread_mutex_unlock(&mutex_);
    return jobs_;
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

  // The job: written before a share's `unclaimed` is raised, and read only after a claim.
  const Body* body_ = nullptr;
  int ranges_ = 0;
  std::array<Share, kMaxThreads> shares_{};
  alignas(64) std::atomic<uint32_t> jobs_ = 0;
  std::atomic<size_t> share_count_ = 0;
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
  if (count == 0) return;
  TimeSlice::ForEachPortion(count, item_cost, pool.threads(), [&](size_t begin, size_t end) {
    pool.For(begin, end, item_cost, body);
  });
}

#else

void StartThreads(size_t /*count*/) {}

void LimitThreads(size_t /*count*/) {}

size_t ThreadCount() { return 1; }

void ParallelFor(size_t count, size_t item_cost, FunctionRef<void(size_t, size_t, size_t)> body) {
  if (count == 0) return;
  TimeSlice::ForEachPortion(count, item_cost, 1,
                            [&](size_t begin, size_t end) { body(begin, end, 0); });
}

#endif  // SANDERLING_THREADS

}  // namespace sanderling
