// The facade of the engine: a Loader takes a model's bytes and makes a Session, which runs it.
// Every failure is an Error (or std::bad_alloc), after which all objects remain usable.
#ifndef SANDERLING_SESSION_SESSION_H_
#define SANDERLING_SESSION_SESSION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gpu/capabilities.h"
#include "gpu/commands.h"
#include "onnx/model_info.h"
#include "optimize/level.h"
#include "session/sampler.h"
#include "tensor/value.h"

namespace sanderling {

struct SessionOptions {
  OptimizationLevel level = OptimizationLevel::kAll;
  // Fixes the input dimensions that have these names.
  std::vector<std::pair<std::string, int64_t>> dimension_overrides;
  // Bytes of weights and tensors that the session may hold.
  uint64_t memory_limit = UINT64_MAX;
  // With a GPU, whatever it can run is lowered for it.
  std::optional<gpu::Capabilities> gpu;
  // Outputs that stay on the GPU if they are computed there.
  bool all_outputs_on_gpu = false;
  std::vector<std::string> outputs_on_gpu;
};

struct GenerationOptions {
  SamplingOptions sampling;
  // Whether it goes on from the cache that the session has kept, and leaves its own there.
  bool reuses = true;
};

// A loaded model. A run is: SetInput for each feed, Start, Step until true, read each output,
// Reset.
class Session {
 public:
  struct State;
  explicit Session(std::unique_ptr<State> state);
  ~Session();

  const ModelInfo& info() const;

  // An uninitialised tensor to fill and feed, from memory that is recycled between runs.
  Tensor NewTensor(ElementType type, const Shape& shape);
  // Feeds `info().inputs[index]`, after checking kind, type and shape. `value` is never changed.
  void SetInput(size_t index, Value value);

  // Begins a run. Fails if an input is missing.
  void Start(bool profile = false);
  // Works for about `milliseconds`, and tells whether the run is complete.
  bool Step(double milliseconds);
  // `info().outputs[index]` of the completed run. A copy of it stays valid for good. It may have
  // spare rows: feed it back as it is, but read it through Tensor::Contiguous.
  const Value& output(size_t index) const;
  // Forgets the feeds and the outputs, and abandons the run if it is unfinished or has failed.
  void Reset();

  // Several generations may be open at once, and runs may come between their tokens. A token is
  // like a run: StartToken, Step until true, read it, Reset.

  // It takes the feeds that have been set, for the inputs that it does not make itself.
  void BeginGeneration(uint32_t id, Ints prompt, const GenerationOptions& options);
  void StartToken(uint32_t id);
  int64_t token() const;
  void EndGeneration(uint32_t id);

  // The rest of this group is for a session that has a GPU.

  // The commands of gpu/commands.h since the last call. There are some after loading, whenever the
  // session `is_waiting`, and after Reset. Each list must be replayed before the session is used.
  std::span<const gpu::Word> TakeCommands();
  // Whether the last Step stopped for the GPU.
  bool is_waiting() const;
  // After Reset: frees the buffers that wait for the next run, such as one that the GPU has
  // refused.
  void DropIdleBuffers();

  // Whether an input can come from a buffer of JavaScript's, since nothing on the CPU reads it.
  bool takes_gpu_input(size_t index) const;
  void SetGpuInput(size_t index, ElementType type, const Shape& shape, uint32_t foreign);
  // Such an output has no data, and must not outlive the run.
  bool is_gpu_output(size_t index) const;
  // Copies it to a buffer of JavaScript's.
  void ExportOutput(size_t index, uint32_t foreign);

  // The optimised graph as JSON: `{nodes: [{name, op, inputs, outputs, flops, divisions}],
  // values: {[name]: {type, shape}}, rewrites: {[rule]: count}}`. A symbolic size or count is a
  // string, and the shape of an unranked value is null. Here and in a profile, a node also has its
  // `provider`, and if that is not the session's, the `reason`.
  std::string Explain() const;
  // The last profiled run as JSON: `{nodes: [{name, op, calls, milliseconds, flops, inputShapes}],
  // milliseconds, peakBytes}`.
  std::string Profile() const;

 private:
  std::unique_ptr<State> state_;
};

// Loads one model: Append each piece of the file, Finish, fill each ExternalBytes, CreateSession.
class Loader {
 public:
  explicit Loader(SessionOptions options);
  ~Loader();

  // Takes the next bytes of the file, in pieces of any size. Weights go straight to their tensors.
  void Append(std::span<const std::byte> bytes);
  // Ends the file, and lists the data that lies in others.
  const std::vector<ExternalRange>& Finish();
  // Where the bytes of that list's entry `index` go.
  std::span<std::byte> ExternalBytes(size_t index);

  // For a session with a GPU, once an entry that `suits_gpu` is filled: moves it there. The list of
  // commands is as a session's, and the next one lets the bytes go.
  void SendToGpu(size_t index);
  std::span<const gpu::Word> TakeCommands();

  // Imports and optimises. The loader is spent afterwards.
  std::unique_ptr<Session> CreateSession();

 private:
  std::unique_ptr<Session::State> state_;
};

}  // namespace sanderling

#endif  // SANDERLING_SESSION_SESSION_H_
