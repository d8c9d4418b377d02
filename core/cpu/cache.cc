// A decoder's cache grows in place.
#include <algorithm>

#include "cpu/families.h"
#include "ops/attention/append_rows.h"
#include "ops/attention/attention.h"
#include "ops/movement/concat.h"

namespace sanderling::cpu {
namespace {

// A cache is a Concat along the positions that attention reads and the caller gets back.
Wire GrowInPlace(Match& m) {
  const Wire cache = m.root();
  if (m.node().inputs.size() != 2 || !cache->fact.has_rank() || cache->fact.rank() != 4 ||
      ResolveAxis(m.op<Concat>().axis(), 4) != 2) {
    return Decline();
  }
  const auto is_output = [](const Use& use) { return use.node == nullptr; };
  const auto is_attended = [](const Use& use) {
    return use.node != nullptr && use.node->As<Attention>() != nullptr &&
           use.node->op->reads_spaced(use.input);
  };
  const bool is_cache =
      std::ranges::any_of(cache->uses, is_output) && std::ranges::any_of(cache->uses, is_attended);
  return is_cache ? m.Add<AppendRows>(m.node().inputs) : Decline();
}

}  // namespace

Rules CacheRules() {
  return {{"grow-cache-in-place", Exactness::kExact, MadeBy<Concat>(), GrowInPlace}};
}

}  // namespace sanderling::cpu
