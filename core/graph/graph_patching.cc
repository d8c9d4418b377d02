// Graph::Apply: the one way in which a complete graph changes.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "graph/builder.h"
#include "graph/evaluate.h"
#include "graph/graph.h"
#include "graph/rejecting_op.h"

namespace sanderling {
namespace {

// No rule matches a longer chain of nodes.
constexpr int kMaxConsumedDepth = 48;

bool MayStandFor(const Fact& replacement, const Fact& original) {
  if (replacement.kind() != original.kind() || replacement.type() != original.type()) return false;
  return !replacement.has_rank() || !original.has_rank() ||
         std::ranges::equal(replacement.dims(), original.dims(), MayEqual);
}

// The best of two facts about one value. Where both have an expression the known one stays, because
// the facts around it are in its terms.
Fact Refined(const Fact& known, const Fact& found) {
  if (!found.has_rank() || !MayStandFor(found, known)) return known;
  if (!known.has_rank() || found.constant() != nullptr) return found;
  Dims dims = known.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] = Unify(dims[axis], found.dims()[axis]);
  Fact fact = Fact(known.type(), std::move(dims)).AsOptional(found.is_optional());

  std::optional<Dims> contents = known.contents();
  const std::optional<Dims> found_contents = found.contents();
  if (!contents) contents = found_contents;
  if (!contents || !fact.is_concrete()) return fact;
  for (size_t i = 0; found_contents && i < contents->size(); ++i) {
    (*contents)[i] = Unify((*contents)[i], (*found_contents)[i]);
  }
  return Fact::WithContents(fact.type(), fact.shape(), *std::move(contents));
}

// Tells which nodes a patch would leave dead, before it is applied.
struct Forecast {
  std::unordered_set<const void*> replaced;
  std::unordered_set<const void*> read_by_patch;
  std::unordered_set<const void*> dying;

  bool Dies(const Node* node, int depth) {
    if (node == nullptr || depth > kMaxConsumedDepth) return false;
    if (dying.contains(node)) return true;
    for (const Wire output : node->outputs) {
      if (read_by_patch.contains(output)) return false;
      if (replaced.contains(output)) continue;
      for (const Use& use : output->uses) {
        if (!Dies(use.node, depth + 1)) return false;
      }
    }
    dying.insert(node);
    return true;
  }
};

}  // namespace

bool Graph::Apply(Patch&& patch, std::vector<size_t>& touched) {
  Patch spent = std::move(patch);
  if (!Accepts(spent)) return false;

  // The uses are listed first, so that the patch's own nodes go on reading the originals.
  std::vector<std::vector<Use>> uses;
  for (const auto& [original, replacement] : spent.replacements_) uses.push_back(original->uses);
  const size_t first_new = nodes_.size();
  std::vector<size_t> doubtful;
  Adopt(spent, doubtful);
  touched.insert(touched.end(), doubtful.begin(), doubtful.end());

  std::vector<size_t> stale;
  for (size_t i = 0; i < uses.size(); ++i) {
    const auto [original, replacement] = spent.replacements_[i];
    if (original == replacement) continue;
    if (replacement->producer != nullptr) {
      touched.push_back(replacement->producer->id);
      if (replacement->producer->id >= first_new && original->fact.constant() == nullptr) {
        const Fact refined = Refined(original->fact, replacement->fact);
        if (refined.constant() == nullptr) const_cast<WireData*>(replacement)->fact = refined;
      }
    }
    if (original->producer != nullptr) doubtful.push_back(original->producer->id);
    Builder::Name(replacement, original->name);
    const bool is_news = original->fact != replacement->fact;
    for (const Use& use : uses[i]) {
      Redirect(use, replacement);
      if (use.node != nullptr) (is_news ? stale : touched).push_back(use.node->id);
    }
  }
  DropIfDead(std::move(doubtful), touched);
  Reinfer(std::move(stale), touched);
  return true;
}

bool Graph::Accepts(const Patch& patch) {
  for (const auto& [original, replacement] : patch.replacements_) {
    if (!MayStandFor(replacement->fact, original->fact)) return false;
  }
  if (patch.consumed_.empty()) return true;
  Forecast forecast;
  for (const auto& [original, replacement] : patch.replacements_) {
    forecast.replaced.insert(original);
    forecast.read_by_patch.insert(replacement);
  }
  for (const auto& node : patch.nodes_) {
    for (const Wire input : node->inputs) forecast.read_by_patch.insert(input);
  }
  return std::ranges::all_of(patch.consumed_,
                             [&](const Node* node) { return forecast.Dies(node, 0); });
}

void Graph::Redirect(const Use& use, Wire wire) {
  Node& user = UserOf(use);
  Disconnect(user, use.input);
  const size_t from_last = user.inputs.size() - use.input;
  if (from_last > user.capture_count || wire->fact.constant() == nullptr) {
    Connect(user, use.input, wire);
    return;
  }
  // A constant is not captured: it moves into the bodies, where it can be folded and packed.
  for (const std::unique_ptr<Graph>& body : user.bodies) {
    Patch patch;
    patch.Replace(body->inputs_[body->inputs_.size() - from_last],
                  patch.Constant(*wire->fact.constant()));
    std::vector<size_t> touched;
    body->Apply(std::move(patch), touched);
  }
}

void Graph::Reinfer(std::vector<size_t> stale, std::vector<size_t>& touched) {
  std::vector<size_t> doubtful;
  for (size_t next = 0; next < stale.size(); ++next) {
    Node* node = nodes_[stale[next]].get();
    if (node == nullptr) continue;
    touched.push_back(node->id);
    Facts facts;
    try {
      const std::vector<const Fact*> inputs = node->InputFacts();
      facts = InferAndFold(*node->op, Inputs(inputs, node->bodies), !node->bodies.empty());
    } catch (const Error& error) {
      // Memory may suffice later, and no rule takes the operands of a branch or a loop on trust.
      if (error.code() != ErrorCode::kOutOfMemory && node->bodies.empty()) {
        node->op = std::make_shared<RejectingOp>(node->op, node->OutputFacts());
      }
      continue;
    }
    for (size_t i = 0; i < facts.size(); ++i) {
      WireData& output = *node->owned_outputs_[i];
      Fact fact = Refined(output.fact, facts[i]);
      if (fact == output.fact) continue;
      for (const Use& use : output.uses) {
        if (use.node != nullptr) stale.push_back(use.node->id);
      }
      if (fact.constant() == nullptr) {
        output.fact = std::move(fact);
        continue;
      }
      Builder builder;
      const Wire constant = builder.Constant(*fact.constant());
      Builder::Name(constant, output.name);
      while (!output.uses.empty()) Redirect(Use(output.uses.back()), constant);
      doubtful.push_back(node->id);
    }
  }
  DropIfDead(std::move(doubtful), touched);
}

}  // namespace sanderling
