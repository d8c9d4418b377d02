// Which nodes run on the GPU.
#ifndef SANDERLING_GPU_PLACEMENT_H_
#define SANDERLING_GPU_PLACEMENT_H_

#include <string>
#include <vector>

#include "gpu/estimates.h"
#include "graph/graph.h"

namespace sanderling::gpu {

// Products, convolutions and attention go to the GPU, and so does whatever they feed or can be fed
// by there, so that a value crosses as seldom as can be. Arithmetic on shapes stays on the CPU.
class Placement {
 public:
  // It then replaces the GPU's nodes by their expansions: see Row.
  Placement(Graph& graph, const Estimates& estimates, bool is_body);

  bool is_on_gpu(const Node& node) const { return reasons_[node.id].empty(); }
  // Why the node runs on the CPU.
  const std::string& reason(const Node& node) const { return reasons_[node.id]; }

  // Whether `use`, which is not by an output of the graph, needs the elements on the host.
  bool ReadsOnHost(const Use& use) const;
  // For each node by its id, how often the host must have waited for the GPU before it can run.
  std::vector<size_t> Stages() const;

 private:
  void FollowHeavyNodes();
  void LeadToHeavyNodes(bool is_body);
  void DropSmallRegions();
  void Expand();
  // Why a node cannot run on the GPU, or has nothing to gain there. It must come after its inputs.
  std::string Obstacle(const Node& node);

  Graph& graph_;
  const Estimates& estimates_;
  // These are by the id of a node.
  std::vector<std::string> reasons_;
  std::vector<uint8_t> reads_feeds_;
  std::vector<uint8_t> follows_cpu_;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_PLACEMENT_H_
