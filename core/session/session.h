// The facade of the engine: a Loader takes a model's bytes and makes a Session, which runs it.
// Every failure is an Error (or std::bad_alloc), after which all objects remain usable.
#ifndef SANDERLING_SESSION_SESSION_H_
#define SANDERLING_SESSION_SESSION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "onnx/model_info.h"
#include "optimize/level.h"
#include "tensor/value.h"

namespace sanderling {

struct SessionOptions {
  OptimizationLevel level = OptimizationLevel::kAll;
  // Fixes the input dimensions that have these names.
  std::vector<std::pair<std::string, int64_t>> dimension_overrides;
  // Bytes of weights and tensors that the session may hold.
  size_t memory_limit = SIZE_MAX;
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

  // The optimised graph as JSON: `{nodes: [{name, op, inputs, outputs, flops, divisions}],
  // values: {[name]: {type, shape}}, rewrites: {[rule]: count}}`. A symbolic size or count is a
  // string, and the shape of an unranked value is null.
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

  // Imports and optimises. The loader is spent afterwards.
  std::unique_ptr<Session> CreateSession();

 private:
  std::unique_ptr<Session::State> state_;
};

}  // namespace sanderling

#endif  // SANDERLING_SESSION_SESSION_H_
