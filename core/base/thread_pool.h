#ifndef SANDERLING_BASE_THREAD_POOL_H_
#define SANDERLING_BASE_THREAD_POOL_H_

#include <cstddef>

#include "base/function_ref.h"

namespace sanderling {

// Makes the pool `count` threads strong, the caller included. Call it once, before any session
// exists. It does not wait: a thread joins in when it is up. Without thread support it does
// nothing.
void StartThreads(size_t count);

// Lets at most `count` of the pool's threads work, so that several engines can share the cores.
void LimitThreads(size_t count);

// The size of the pool, and so the number of per-thread scratch areas that a kernel needs.
size_t ThreadCount();

// Calls `body(begin, end, thread)` on disjoint ranges that cover [0, count), with
// `thread < ThreadCount()`. `item_cost` is the rough number of multiply-adds in one item (moving a
// float counts as about four); too little work stays on the caller, as does a nested call.
// `body` must not throw, and an item's result must not depend on the range that it falls in.
void ParallelFor(size_t count, size_t item_cost, FunctionRef<void(size_t, size_t, size_t)> body);

}  // namespace sanderling

#endif  // SANDERLING_BASE_THREAD_POOL_H_
