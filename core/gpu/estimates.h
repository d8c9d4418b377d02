#ifndef SANDERLING_GPU_ESTIMATES_H_
#define SANDERLING_GPU_ESTIMATES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace sanderling::gpu {

// Guesses at the sizes that a model leaves open. They steer choices that affect only speed.
class Estimates {
 public:
  // For `graph` and its bodies.
  Estimates(const Graph& graph, bool is_decoder);

  // Its tiles suit a prompt, but most of its runs have one token.
  bool is_decoder() const { return is_decoder_; }

  int64_t Of(Dim size) const;
  // The elements of a tensor. That of an unranked or omitted one is 1.
  double CountOf(Wire wire) const;
  // Multiply-adds, or the elements that are written if those are more.
  double WorkOf(const Node& node) const;

 private:
  bool is_decoder_;
  std::vector<std::pair<Dim, int64_t>> symbols_;
};

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_ESTIMATES_H_
