// A decoder's cache grows in place, and is read in the type that it is stored in.
#include <algorithm>

#include "cpu/families.h"
#include "ops/attention/append_rows.h"
#include "ops/attention/attention.h"
#include "ops/elementwise/cast.h"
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

// Widening a whole cache for every token would move more bytes than attending to it.
Wire ReadNarrow(Match& m) {
  Wires inputs = m.node().inputs;
  for (const size_t i : {1, 2}) {
    if (inputs[i]->MadeBy<Cast>() == nullptr || m.op<Attention>().options().inputs[i][3] != 3) {
      return Decline();
    }
    inputs[i] = inputs[i]->producer->input(0);
  }
  const ElementType type = inputs[1]->fact.type();
  const bool is_narrow = type != ElementType::kString && ByteWidth(type) < sizeof(float);
  if (!is_narrow || type != inputs[2]->fact.type() ||
      m.node().input(1)->fact.type() != ElementType::kFloat32) {
    return Decline();
  }
  return m.Add(m.node().op, inputs);
}

}  // namespace

Rules CacheRules() {
  return {{"grow-cache-in-place", Exactness::kExact, MadeBy<Concat>(), GrowInPlace},
          {"read-narrow-cache", Exactness::kRounding, MadeBy<Attention>(), ReadNarrow}};
}

}  // namespace sanderling::cpu
