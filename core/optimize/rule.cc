#include "optimize/rule.h"

namespace sanderling {

Rule::Rule(const char* name, Exactness exactness, Pattern pattern, Wire (*replace)(Match&))
    : name_(name), exactness_(exactness), pattern_(pattern), replace_(replace) {}

Rule::Rule(const char* name, Exactness exactness, void (*rewrite)(const Node&, Patch&))
    : name_(name), exactness_(exactness), rewrite_(rewrite) {}

Rule::Rule(const char* name, Exactness exactness,
           void (*rewrite)(const Graph&, const Node&, Patch&))
    : name_(name), exactness_(exactness), rewrite_in_graph_(rewrite) {}

bool Rule::Propose(const Graph& graph, const Node& node, FunctionRef<bool(Patch&)> apply) const {
  const auto offer = [&](Patch& patch, FunctionRef<void()> build) {
    patch.set_origin(node.origin);
    return Succeeds(build) && !patch.empty() && apply(patch);
  };
  if (pattern_) {
    return ForEachMatch(*pattern_, node, [&](Match& match) {
      return offer(match, [&] {
        if (const Wire replacement = replace_(match)) match.Replace(match.root(), replacement);
      });
    });
  }
  Patch patch;
  return offer(patch, [&] {
    rewrite_ != nullptr ? rewrite_(node, patch) : rewrite_in_graph_(graph, node, patch);
  });
}

bool Succeeds(FunctionRef<void()> attempt) {
  try {
    attempt();
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory || error.code() == ErrorCode::kInternal) throw;
    return false;
  }
}

}  // namespace sanderling
