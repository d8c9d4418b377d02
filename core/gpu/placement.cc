#include "gpu/placement.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "gpu/rows.h"
#include "gpu/wgsl/types.h"
#include "graph/rejecting_op.h"
#include "ops/movement/resident.h"
#include "optimize/rule.h"

namespace sanderling::gpu {
namespace {

// What a CPU does in the time that one round trip to a GPU takes, about a third of a millisecond.
constexpr double kWorkPerWait = 8e6;
// One wait brings the outputs back, and one more is not worth going against the user's wish for.
constexpr size_t kFreeWaits = 2;

// The CPU computes so many integers in less time than it takes to record a dispatch.
constexpr double kFewIndices = 1024;

constexpr std::string_view kAmongCpuNodes =
    "its operands are on the CPU, and it is not worth a crossing";
constexpr std::string_view kNoForm = "its operands have no form on the GPU";

std::string Refusal(const Fact& fact) {
  if (!fact.is_tensor() || fact.is_optional()) return "a GPU holds only tensors";
  if (!HasWgslType(fact.type())) return Format("{} has no GPU kernels", fact.type());
  return fact.has_rank() ? "" : "a rank is known only in a run";
}

std::string Refusal(const Node& node) {
  if (!node.bodies.empty()) return "the CPU steers branches and loops";
  const Row* row = RowOf(*node.op);
  if (row == nullptr) return "it has no GPU kernel";
  Wires tensors = node.outputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] != nullptr && !node.op->is_parameter(i)) tensors.push_back(node.inputs[i]);
  }
  for (const Wire tensor : tensors) {
    if (std::string refusal = Refusal(tensor->fact); !refusal.empty()) return refusal;
  }
  const char* refusal = row->refuse != nullptr ? row->refuse(node) : nullptr;
  return refusal != nullptr ? refusal : "";
}

bool IsShapeSized(Wire wire) {
  const Dim count = wire->fact.count();
  return count.is_integer() && count.value() <= static_cast<int64_t>(Fact::kMaxContents);
}

const Node* ProducerOf(Wire wire) { return wire != nullptr ? wire->producer : nullptr; }

}  // namespace

Placement::Placement(Graph& graph, const Estimates& estimates, bool is_body)
    : graph_(graph), estimates_(estimates) {
  FollowHeavyNodes();
  LeadToHeavyNodes(is_body);
  const std::vector<size_t> stages = Stages();
  if (is_body || std::ranges::any_of(stages, [](size_t stage) { return stage >= kFreeWaits; })) {
    DropSmallRegions();
  }
  Expand();
}

bool Placement::ReadsOnHost(const Use& use) const {
  const Node& user = *use.node;
  return is_on_gpu(user) ? user.op->is_parameter(use.input) : !ReadsOnlySizes(user);
}

std::vector<size_t> Placement::Stages() const {
  std::vector<size_t> stages(graph_.id_limit());
  for (const Node* node : graph_.Sorted()) {
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const Node* producer = ProducerOf(node->inputs[i]);
      if (producer == nullptr) continue;
      const bool waits = is_on_gpu(*producer) && ReadsOnHost({node, i});
      stages[node->id] = std::max(stages[node->id], stages[producer->id] + (waits ? 1 : 0));
    }
  }
  return stages;
}

std::string Placement::Obstacle(const Node& node) {
  for (std::vector<uint8_t>* flags : {&reads_feeds_, &follows_cpu_})
    flags->resize(graph_.id_limit());
  bool reads_feeds = node.op->is_random();
  bool follows_cpu = false;
  for (const Wire input : node.inputs) {
    if (input == nullptr || input->fact.constant() != nullptr || ReadsOnlySizes(node)) continue;
    reads_feeds |= input->producer == nullptr || reads_feeds_[input->producer->id] != 0;
    follows_cpu |= input->producer != nullptr && follows_cpu_[input->producer->id] != 0;
  }
  std::string obstacle = Refusal(node);
  reads_feeds_[node.id] = reads_feeds ? 1 : 0;
  follows_cpu_[node.id] = follows_cpu || (reads_feeds && !obstacle.empty()) ? 1 : 0;
  const bool is_about_shapes =
      ReadsOnlySizes(node) ||
      (!reads_feeds && !node.op->is_on_device() && std::ranges::all_of(node.outputs, IsShapeSized));
  return is_about_shapes ? "it is arithmetic on shapes" : obstacle;
}

void Placement::FollowHeavyNodes() {
  reasons_.resize(graph_.id_limit());
  for (const Node* node : graph_.Sorted()) {
    std::string& reason = reasons_[node->id] = Obstacle(*node);
    if (!reason.empty() || RowOf(*node->op)->is_heavy) continue;
    reason = kAmongCpuNodes;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const Node* producer = ProducerOf(node->inputs[i]);
      if (producer != nullptr && is_on_gpu(*producer) && !node->op->is_parameter(i)) reason.clear();
    }
  }
}

// A light node joins the GPU if nothing on the CPU reads it. So do those of a model that has no
// heavy ones, as far as they follow from its feeds.
void Placement::LeadToHeavyNodes(bool is_body) {
  const std::vector<const Node*> sorted = graph_.Sorted();
  for (const Node* node : std::views::reverse(sorted)) {
    if (reasons_[node->id] != kAmongCpuNodes) continue;
    // Such as a decoder's lengths and positions.
    const bool has_few_indices =
        IsInteger(node->output()->fact.type()) && estimates_.CountOf(node->output()) <= kFewIndices;
    if (follows_cpu_[node->id] != 0 && has_few_indices) continue;
    bool is_wanted = !is_body && reads_feeds_[node->id] != 0 && follows_cpu_[node->id] == 0;
    bool is_read_on_host = false;
    for (const Wire output : node->outputs) {
      for (const Use& use : output->uses) {
        if (use.node == nullptr) continue;
        is_wanted |= is_on_gpu(*use.node);
        is_read_on_host |= ReadsOnHost(use);
      }
    }
    if (is_wanted && !is_read_on_host) reasons_[node->id].clear();
  }
}

// A region is a connected set of the GPU's nodes.
void Placement::DropSmallRegions() {
  std::vector<size_t> parents(graph_.id_limit());
  std::iota(parents.begin(), parents.end(), 0);
  const auto region = [&](const Node* node) {
    size_t id = node->id;
    while (parents[id] != id) id = parents[id] = parents[parents[id]];
    return id;
  };
  std::vector<const Node*> nodes = graph_.Sorted();
  std::erase_if(nodes, [&](const Node* node) { return !is_on_gpu(*node); });
  for (const Node* node : nodes) {
    for (const Wire input : node->inputs) {
      const Node* producer = ProducerOf(input);
      if (producer != nullptr && is_on_gpu(*producer)) parents[region(node)] = region(producer);
    }
  }
  // A region makes the host wait once in each stage that it has a node in.
  const std::vector<size_t> stages = Stages();
  std::vector<double> work(parents.size());
  std::vector<size_t> first(parents.size(), SIZE_MAX);
  std::vector<size_t> last(parents.size());
  for (const Node* node : nodes) {
    const size_t id = region(node);
    work[id] += node->As<Resident>() != nullptr ? INFINITY : estimates_.WorkOf(*node);
    first[id] = std::min(first[id], stages[node->id]);
    last[id] = std::max(last[id], stages[node->id]);
  }
  for (const Node* node : nodes) {
    const size_t id = region(node);
    if (work[id] < kWorkPerWait * static_cast<double>(last[id] - first[id] + 1)) {
      reasons_[node->id] = "its part of the graph is too small to repay the wait for a GPU";
    }
  }
}

// New nodes get the next ids, so they are expanded in their turn.
void Placement::Expand() {
  for (size_t id = 0; id < graph_.id_limit(); ++id) {
    const Node* node = graph_.Find(id);
    if (node == nullptr || !is_on_gpu(*node)) continue;
    const Row& row = *RowOf(*node->op);

    Patch patch;
    patch.set_origin(node->origin);
    const bool is_valid = Succeeds([&] {
      if (row.absorb != nullptr && estimates_.is_decoder()) row.absorb(*node, patch);
      const Wires outputs = row.expand != nullptr ? row.expand(patch, *node, estimates_) : Wires();
      for (size_t i = 0; i < outputs.size(); ++i) patch.Replace(node->outputs[i], outputs[i]);
    });
    std::vector<size_t> touched;
    if (!is_valid || (!patch.empty() && !graph_.Apply(std::move(patch), touched))) {
      reasons_[id] = kNoForm;
    }
    for (const size_t other : touched) {
      const Node* reader = other < reasons_.size() ? graph_.Find(other) : nullptr;
      if (reader != nullptr && reader->As<RejectingOp>() != nullptr) reasons_[other] = kNoForm;
    }
    // At once, while all that they read has been placed.
    while (reasons_.size() < graph_.id_limit()) {
      const Node* added = graph_.Find(reasons_.size());
      reasons_.push_back(added != nullptr ? Obstacle(*added) : "");
    }
  }
}

}  // namespace sanderling::gpu
