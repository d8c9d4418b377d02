#ifndef SANDERLING_SESSION_DECODER_PORTS_H_
#define SANDERLING_SESSION_DECODER_PORTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "graph/graph.h"
#include "onnx/model_info.h"

namespace sanderling {

// What each port of a text decoder is for, by the names that onnxruntime-genai's builder, Optimum
// and transformers.js give them.
struct DecoderPorts {
  enum class Role : uint8_t {
    kFeed,  // The caller supplies it.
    kTokens,
    kMask,
    kPositions,
    kUsesCache,  // It chooses the branch of a merged decoder.
    kLogitsToKeep,
    kCache,         // It gains a row for each token.
    kState,         // It sums up the tokens so far: a recurrent state, or a sliding cache.
    kEncoderCache,  // The first run makes it.
  };

  struct Input {
    Role role = Role::kFeed;
    // For the last three roles: the output that the next run takes, and the zeros for the first.
    size_t output = 0;
    Shape first;

    bool is_carried() const { return role >= Role::kCache; }
  };

  // `graph` tells the sizes that the file leaves symbolic. Fails with the list of the ports if the
  // model is no decoder.
  DecoderPorts(const ModelInfo& info, const Graph& graph);

  bool has(Role role) const;

  std::vector<Input> inputs;
  size_t logits = 0;
  std::optional<int64_t> vocabulary;
  // Whether a run that has a past can take several tokens.
  bool takes_pieces = true;
};

}  // namespace sanderling

#endif  // SANDERLING_SESSION_DECODER_PORTS_H_
