#ifndef SANDERLING_OPTIMIZE_RULE_H_
#define SANDERLING_OPTIMIZE_RULE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "graph/builder.h"
#include "optimize/pattern.h"

namespace sanderling {

// Each is applied from the OptimizationLevel of the same number up.
enum class Exactness : uint8_t {
  kLowering,  // Kernels need it.
  kExact,     // The same bits, with any NaN for a NaN.
  kRounding,  // The last bits, or the sign of a zero, may differ.
};

// A named rewrite. It reads the graph and proposes a patch, whose nodes have the origin of the node
// that it was asked about; only the driver changes the graph. If an operator that the rule adds
// rejects its operands, the rule has declined.
//
//   Rule{"silu", Exactness::kRounding, x * Apply(UnaryKind::kSigmoid, x),
//        [](Match& m) { return Apply(m, {UnaryKind::kSwish, 1}, m[x]); }}
class Rule {
 public:
  // `replace` gives the wire that takes the place of the match's root, or Decline().
  Rule(const char* name, Exactness exactness, Pattern pattern, Wire (*replace)(Match&));
  // `rewrite` is asked about every node, and declines by replacing nothing.
  Rule(const char* name, Exactness exactness, void (*rewrite)(const Node&, Patch&));
  Rule(const char* name, Exactness exactness, void (*rewrite)(const Graph&, const Node&, Patch&));

  std::string_view name() const { return name_; }
  Exactness exactness() const { return exactness_; }

  // False if the rule has nothing for any node with the operator of `node`.
  bool Concerns(const Node& node) const { return !pattern_ || MayMatch(*pattern_, node); }
  // Offers each patch that the rule has for `node`, until `apply` returns true.
  bool Propose(const Graph& graph, const Node& node, FunctionRef<bool(Patch&)> apply) const;

 private:
  const char* name_;
  Exactness exactness_;
  std::optional<Pattern> pattern_;
  Wire (*replace_)(Match&) = nullptr;
  void (*rewrite_)(const Node&, Patch&) = nullptr;
  void (*rewrite_in_graph_)(const Graph&, const Node&, Patch&) = nullptr;
};

// Runs `attempt`, and gives false if an operator rejected its operands or a limit was passed.
bool Succeeds(FunctionRef<void()> attempt);

constexpr Wire Decline() { return nullptr; }

// A family of rules, which are tried on a node in order. Two may share a name.
using Rules = std::vector<Rule>;

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_RULE_H_
