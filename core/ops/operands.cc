#include "ops/operands.h"

#include "base/error.h"

namespace sanderling {

Fact Ranked(const Fact& fact, size_t rank, const char* role) {
  if (!fact.has_rank()) return Fact::OfRank(fact.type(), rank);
  Require(fact.rank() == rank, "{} must have {} axes, not {}", role, rank, fact.rank());
  return fact.Like();
}

void RequireSizes(const Fact& fact, const Dims& sizes, const char* role) {
  if (!fact.has_rank()) return;
  bool fits = fact.rank() == sizes.size();
  for (size_t axis = 0; fits && axis < sizes.size(); ++axis) {
    fits = MayEqual(fact.dims()[axis], sizes[axis]);
  }
  Require(fits, "{} must have the shape {}, not {}", role, sizes, fact.dims());
}

Dim ScalarOf(const Fact& fact, const char* role) {
  Require(MayEqual(fact.count(), 1), "{} must have one element, not {}", role, fact.count());
  const auto contents = fact.contents();
  return contents ? contents->front() : Dim::Unknown();
}

}  // namespace sanderling
