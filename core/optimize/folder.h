#ifndef SANDERLING_OPTIMIZE_FOLDER_H_
#define SANDERLING_OPTIMIZE_FOLDER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/builder.h"

namespace sanderling {

// Computes, with the ordinary kernels, the nodes of one model whose inputs are all constant.
class Folder {
 public:
  Folder();
  ~Folder();

  // Adds the weights of `graph` to the budget, which lets float16 weights be widened.
  void Credit(const Graph& graph);

  // Replaces the outputs of `node` in `patch` if they can be computed. Unless the
  // fold is `required`, it is left undone if it would take too much memory.
  void Fold(const Node& node, bool required, Patch& patch);

 private:
  // The first result of some fold, for as long as a graph holds it.
  struct Result {
    // What stands for its buffer in the keys of later folds, even once it is computed anew.
    uint64_t identity = 0;
    std::weak_ptr<Buffer> buffer;
    Tensor tensor;  // Without its buffer.
  };

  // Empty if the kernel rejects the constants.
  std::vector<Value> Compute(const Node& node);

  int64_t budget_;
  // The branches of an If often transpose, dequantise and pack the same outer weights.
  std::map<std::string, Result> results_;
  std::map<uint64_t, uint64_t> identities_;  // By Buffer::serial.
};

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_FOLDER_H_
