#ifndef SANDERLING_SESSION_STATE_H_
#define SANDERLING_SESSION_STATE_H_

#include <memory>
#include <vector>

#include "gpu/device.h"
#include "onnx/model.h"
#include "runtime/executor.h"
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

  // Of the current run.
  std::vector<Value> feeds;
  std::vector<bool> fed;
  std::vector<Value> arguments;
  Executor* executor = nullptr;

  bool is_profiling = false;
  const Executor* profiled = nullptr;
  size_t profiled_peak_bytes = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_SESSION_STATE_H_
