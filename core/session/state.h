#ifndef SANDERLING_SESSION_STATE_H_
#define SANDERLING_SESSION_STATE_H_

#include <map>
#include <memory>
#include <vector>

#include "gpu/device.h"
#include "onnx/model.h"
#include "runtime/executor.h"
#include "session/generation.h"
#include "session/session.h"

namespace sanderling {

// The optimised graph for one choice of which inputs are fed, ready to run.
struct Program {
  std::vector<bool> fed;
  std::unique_ptr<Graph> graph;
  Rewrites rewrites;
  std::unique_ptr<Executor> executor;
};

struct Session::State {
  // Makes the program for `fed`, and puts it last.
  void Compile();

  struct Run {
    bool profile = false;
    size_t skipped_logits = 0;
    // For each output, whether it stays on the GPU if it is computed there.
    std::vector<bool> outputs_on_gpu;
    // Whether nobody sees the rows of a cache past its length, which may then stay as they are.
    bool owns_caches = false;
  };

  // What Session's methods and a Generation share.
  void Feed(size_t index, Value value);
  void Start(Run run);
  void EndRun();
  // Frees what earlier runs have left for later ones.
  void DropIdleMemory();
  bool TakesGpuInput(size_t index) const;

  SessionOptions options;
  std::shared_ptr<MemoryAccount> account = std::make_shared<MemoryAccount>();
  // Null in a session on the CPU. It outlives the programs and the values.
  std::unique_ptr<gpu::Device> device;
  ModelStream stream;
  // It holds the original weights, so it stays only if a feed may override one.
  std::unique_ptr<Model> model;
  ModelInfo info;
  BufferPool pool;
  // The first is for the inputs that have no default.
  std::vector<Program> programs;
  std::vector<bool> outputs_on_gpu;

  std::map<uint32_t, std::unique_ptr<Generation>> generations;
  // What the last one has left for the next.
  Context context;
  Program arg_max;

  // Of the current run.
  std::vector<Value> feeds;
  std::vector<bool> fed;
  std::vector<Value> arguments;
  Executor* executor = nullptr;
  Generation* generation = nullptr;

  bool is_profiling = false;
  const Executor* profiled = nullptr;
  uint64_t profiled_peak_bytes = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_SESSION_STATE_H_
