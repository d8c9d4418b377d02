#include "exercise.h"

#include <algorithm>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>

#include "base/error.h"
#include "base/function_ref.h"
#include "dice.h"
#include "finding.h"
#include "onnx/onnx-ml.pb.h"
#include "ops/elementwise/cast.h"
#include "session/session.h"

namespace sanderling {
namespace {

// Small, so that no kernel has enough operands to work for long under the sanitizers.
constexpr size_t kMemoryLimit = 1 << 20;
// Slices of a run, each of which ends at the executor's first look at the clock or a wait for the
// GPU.
constexpr int kStepBudget = 5;

// The message with which `work` fails, or nothing.
std::string FailureOf(FunctionRef<void()> work) {
  try {
    work();
    return "";
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInternal) Abort(error.what());
    return error.what();
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::length_error&) {
    return "out of memory";
  }
}

std::unique_ptr<Session> Load(std::string_view file, size_t piece_size, SessionOptions options) {
  options.memory_limit = kMemoryLimit;
  Loader loader(options);
  for (size_t at = 0; at < file.size(); at += piece_size) {
    // A copy, so that a read past the piece is a read past an allocation.
    const std::string_view piece = file.substr(at, piece_size);
    const std::vector<char> bytes(piece.begin(), piece.end());
    loader.Append(std::as_bytes(std::span(bytes)));
  }
  const size_t external_count = loader.Finish().size();
  for (size_t i = 0; i < external_count; ++i) {
    std::ranges::fill(loader.ExternalBytes(i), std::byte{3});
  }
  return loader.CreateSession();
}

Tensor DrawTensor(Session& session, ElementType type, const Shape& shape, Dice& dice) {
  Tensor numbers = session.NewTensor(ElementType::kFloat32, shape);
  const bool is_wild = dice.OneIn(4);
  for (float& number : numbers.span<float>()) {
    number = is_wild && dice.OneIn(4) ? dice.Real() : static_cast<float>(dice.Below(3));
  }
  return Convert(numbers, type);
}

Value DrawFeed(Session& session, const Port& port, Dice& dice) {
  const Fact& fact = port.fact;
  if (fact.is_optional() && dice.OneIn(3)) return {};
  Shape shape;
  for (const Dim dim : fact.has_rank() ? fact.dims() : Dims(dice.Below(5), Dim::Unknown())) {
    shape.push_back(dim.is_integer() ? dim.value() : dice.Pick({0, 1, 1, 2, 2, 3, 3, 4, 5, 17}));
  }
  const auto draw_item = [&]() -> Value {
    if (port.key_type == ElementType::kUndefined) {
      return DrawTensor(session, fact.type(), shape, dice);
    }
    const Tensor keys = DrawTensor(session, port.key_type, {2}, dice);
    return Value::Map(keys, DrawTensor(session, fact.type(), {2}, dice));
  };
  if (fact.kind() != ValueKind::kSequence) return draw_item();
  std::vector<Value> items(dice.Below(4));
  std::ranges::generate(items, draw_item);
  return Value::Sequence(fact.type(), std::move(items));
}

// Feeding an input its own default gives operands that make sense and yet cannot be folded.
Value FeedFor(Session& session, const Port& port, const onnx::GraphProto& graph, Dice& dice) {
  const ElementType type = port.fact.type();
  const bool is_plain = port.fact.is_tensor() && type != ElementType::kString &&
                        type != ElementType::kBool && BitWidth(type) >= 8;
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    if (!is_plain || tensor.name() != port.name) continue;
    Shape shape;
    for (const int64_t size : tensor.dims()) shape.push_back(size);
    if (session.NewTensor(type, shape).byte_size() != tensor.raw_data().size()) break;
    return Tensor::Copy(type, shape, tensor.raw_data().data());
  }
  return DrawFeed(session, port, dice);
}

// Touches every element, so that the sanitizers see one that dangles.
void Read(const Value& value) {
  if (value.is_tensor()) {
    const Tensor tensor = value.tensor().Contiguous();
    if (!Identical(tensor, tensor.Clone())) Abort("an output differs from its copy");
  } else if (value.kind() == ValueKind::kSequence) {
    for (const Value& item : value.items()) Read(item);
  }
}

void Run(Session& session, const onnx::GraphProto& graph, bool overrides_defaults, Dice& dice,
         FunctionRef<void(Session&)> replay) {
  const ModelInfo& info = session.info();
  for (size_t i = 0; i < info.inputs.size(); ++i) {
    if (info.inputs[i].has_default && !overrides_defaults) continue;
    session.SetInput(i, FeedFor(session, info.inputs[i], graph, dice));
  }
  const bool profile = dice.OneIn(8);
  session.Start(profile);
  for (int step = 0; step < kStepBudget; ++step) {
    if (session.is_waiting()) replay(session);
    if (!session.Step(0)) continue;
    for (size_t i = 0; i < info.outputs.size(); ++i) Read(session.output(i));
    if (profile) session.Profile();
    return;
  }
}

// `replay` is called wherever a GPU's driver would take the session's commands.
void Exercise(std::string_view file, std::optional<gpu::Capabilities> gpu,
              FunctionRef<void(Session&)> replay) {
  onnx::ModelProto model;
  if (!model.ParseFromArray(file.data(), static_cast<int>(file.size()))) return;
  Dice dice(file);
  const auto level = dice.OneIn(4) ? OptimizationLevel::kDisabled : OptimizationLevel::kAll;
  std::unique_ptr<Session> session;
  if (!FailureOf([&] { session = Load(file, file.size(), {.level = level, .gpu = gpu}); }).empty())
    return;
  replay(*session);
  if (dice.OneIn(8)) FailureOf([&] { session->Explain(); });
  for (const bool overrides_defaults : {true, dice.OneIn(2)}) {
    FailureOf([&] { Run(*session, model.graph(), overrides_defaults, dice, replay); });
    session->Reset();
    replay(*session);
  }
}

}  // namespace

void LoadInPieces(std::string_view file) {
  const auto describe = [&](size_t piece_size) {
    std::string graph;
    const std::string failure = FailureOf([&] {
      graph = Load(file, piece_size, {.level = OptimizationLevel::kDisabled})->Explain();
    });
    return failure.empty() ? graph : "a refusal";
  };
  const std::string whole = describe(file.size());
  const std::string in_pieces = describe(Dice(file).Pick({1, 2, 3, 7, 64}));
  if (whole != in_pieces) Abort("whole: " + whole + "\nin pieces: " + in_pieces);
}

void LoadAndRun(std::string_view file) {
  Exercise(file, std::nullopt, [](Session&) {});
}

void LoadAndRunOnGpu(std::string_view file, ShaderSink sink) {
  gpu::Capabilities capabilities;
  if (Dice dice(file.size()); dice.OneIn(4)) capabilities.max_binding_bytes = 64 << dice.Below(6);
  MockGpu gpu(capabilities, sink);
  Exercise(file, capabilities,
           [&](Session& session) { gpu.Replay(session.TakeCommands(), session.is_waiting()); });
}

}  // namespace sanderling
