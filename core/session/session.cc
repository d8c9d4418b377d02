#include "session/session.h"

#include <algorithm>

#include "gpu/lower.h"
#include "session/reports.h"
#include "session/state.h"

namespace sanderling {
namespace {

// Each has its own packed weights.
constexpr size_t kMaxPrograms = 4;

void CheckShape(const Port& port, const Shape& shape) {
  const Dims& dims = port.fact.dims();
  if (shape.size() != dims.size()) {
    Fail(ErrorCode::kInvalidInput,
         "input \"{}\" has rank {} and the shape {}, but the model expects rank {} and {}",
         port.name, shape.size(), shape, dims.size(), dims);
  }
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!dims[axis].is_integer() || dims[axis] == shape[axis]) continue;
    Fail(ErrorCode::kInvalidInput,
         "input \"{}\" has the shape {}, but the model expects {}: axis {} must be {}", port.name,
         shape, dims, axis, dims[axis]);
  }
}

void CheckType(const Port& port, const Value& value) {
  if (value.type() != port.fact.type()) {
    Fail(ErrorCode::kInvalidInput, "input \"{}\" is {}, but the model expects {}", port.name,
         value.type(), port.fact.type());
  }
  if (value.kind() == ValueKind::kMap && value.map_keys().type() != port.key_type) {
    Fail(ErrorCode::kInvalidInput, "input \"{}\" has {} keys, but the model expects {}", port.name,
         value.map_keys().type(), port.key_type);
  }
}

void CheckKind(const Port& port, const Value& value, ValueKind expected) {
  if (value.kind() != expected) {
    Fail(ErrorCode::kInvalidInput, "input \"{}\" has {} where the model expects {}", port.name,
         value.kind(), expected);
  }
}

// `value` as the graph takes it.
Value Admit(const Port& port, Value value) {
  if (value.kind() == ValueKind::kNone && port.fact.is_optional()) return value;
  CheckKind(port, value, port.fact.kind());
  if (value.kind() == ValueKind::kSequence) {
    if (value.items().empty()) return Value::Sequence(port.fact.type(), {});
    for (const Value& item : value.items()) {
      CheckKind(port, item,
                port.key_type == ElementType::kUndefined ? ValueKind::kTensor : ValueKind::kMap);
      CheckType(port, item);
    }
  }
  CheckType(port, value);
  if (port.fact.has_rank()) {
    // Clients of onnxruntime feed scalars with the shape [1].
    if (port.fact.rank() == 0 && value.tensor().count() == 1) value = value.tensor().Reshaped({});
    CheckShape(port, value.tensor().shape());
  }
  return value;
}

}  // namespace

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}

Session::~Session() = default;

const ModelInfo& Session::info() const { return state_->info; }

Tensor Session::NewTensor(ElementType type, const Shape& shape) {
  const ChargeTo charge(state_->account);
  return state_->pool.NewTensor(type, shape);
}

void Session::SetInput(size_t index, Value value) {
  state_->feeds[index] = Admit(state_->info.inputs[index], std::move(value)).Owned();
  state_->fed[index] = true;
}

void Session::Start(bool profile) {
  State& state = *state_;
  state.arguments.clear();
  for (size_t i = 0; i < state.feeds.size(); ++i) {
    const Port& port = state.info.inputs[i];
    if (!state.fed[i] && port.has_default) continue;
    if (!state.fed[i] && !port.fact.is_optional()) {
      Fail(ErrorCode::kInvalidInput, "input \"{}\" is missing: the model expects {}", port.name,
           port.fact);
    }
    state.fed[i] = true;
    state.arguments.push_back(std::exchange(state.feeds[i], Value()));
  }

  auto program = std::ranges::find(state.programs, state.fed, &Program::fed);
  if (program == state.programs.end()) {
    if (state.programs.size() == kMaxPrograms) {
      state.profiled = nullptr;
      state.programs.erase(state.programs.begin() + 1);
    }
    state.Compile();
    program = state.programs.end() - 1;
  }
  state.executor = program->executor.get();
  state.is_profiling = profile;
  if (profile) {
    state.profiled = state.executor;
    state.account->peak = state.account->used;
  }
  if (state.device) state.device->BeginRun(profile);
  state.executor->Start(state.arguments, profile);
}

bool Session::Step(double milliseconds) {
  const ChargeTo charge(state_->account);
  gpu::Device* const device = state_->device.get();
  if (device != nullptr) device->Resume();
  const bool is_complete = state_->executor->Advance(milliseconds);
  if (state_->is_profiling) state_->profiled_peak_bytes = state_->account->peak;
  // Outputs that stay on the GPU are not downloaded, but their faults must still be heard.
  if (is_complete && device != nullptr && device->commands().has_work()) device->Await();
  return is_complete && !is_waiting();
}

const Value& Session::output(size_t index) const { return state_->executor->output(index); }

void Session::Reset() {
  State& state = *state_;
  if (state.executor != nullptr) {
    std::exchange(state.executor, nullptr)->Reset();
    state.pool.EndRun();
  }
  state.arguments.clear();
  for (size_t i = 0; i < state.feeds.size(); ++i) {
    if (state.feeds[i].kind() != ValueKind::kNone) state.feeds[i] = Value();
    state.fed[i] = false;
  }
  if (state.device) state.device->EndRun();
}

std::span<const uint32_t> Session::TakeCommands() { return state_->device->commands().Take(); }

bool Session::is_waiting() const { return state_->device && state_->device->is_waiting(); }

// Only the first program is known yet, which is the only one unless an input has a default.
bool Session::takes_gpu_input(size_t index) const {
  return state_->device && std::ranges::none_of(state_->info.inputs, &Port::has_default) &&
         gpu::AcceptsDeviceTensor(state_->programs[0].graph->inputs()[index]);
}

void Session::SetGpuInput(size_t index, ElementType type, const Shape& shape, uint32_t foreign) {
  const ChargeTo charge(state_->account);
  SetInput(index, state_->device->Import(type, shape, foreign));
}

bool Session::is_gpu_output(size_t index) const { return gpu::IsOnDevice(output(index).tensor()); }

void Session::ExportOutput(size_t index, uint32_t foreign) {
  state_->device->Export(output(index).tensor(), foreign);
}

std::string Session::Explain() const {
  return ExplainAsJson(*state_->programs[0].graph, state_->info, state_->programs[0].rewrites,
                       state_->device.get());
}

std::string Session::Profile() const {
  const Executor& executor =
      state_->profiled != nullptr ? *state_->profiled : *state_->programs[0].executor;
  return ProfileAsJson(executor.routine(), state_->profiled_peak_bytes, state_->device.get());
}

}  // namespace sanderling
