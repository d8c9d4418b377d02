#include "session/state.h"

#include <algorithm>
#include <utility>

#include "gpu/lower.h"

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

void Session::State::Feed(size_t index, Value value) {
  feeds[index] = Admit(info.inputs[index], std::move(value)).Owned();
  fed[index] = true;
}

void Session::State::Start(Run run) {
  arguments.clear();
  for (size_t i = 0; i < feeds.size(); ++i) {
    const Port& port = info.inputs[i];
    if (!fed[i] && port.has_default) continue;
    if (!fed[i] && !port.fact.is_optional()) {
      Fail(ErrorCode::kInvalidInput, "input \"{}\" is missing: the model expects {}", port.name,
           port.fact);
    }
    fed[i] = true;
    arguments.push_back(std::exchange(feeds[i], Value()));
  }
  if (info.decoder.skips_logits) {
    arguments.emplace_back(
        Tensor(ElementType::kUint8, {static_cast<int64_t>(run.skipped_logits), 0}));
  }

  auto program = std::ranges::find(programs, fed, &Program::fed);
  if (program == programs.end()) {
    if (programs.size() == kMaxPrograms) {
      profiled = nullptr;
      programs.erase(programs.begin() + 1);
    }
    Compile();
    program = programs.end() - 1;
  }
  executor = program->executor.get();
  is_profiling = run.profile;
  if (run.profile) {
    profiled = executor;
    DropIdleMemory();
    account->peak = account->used;
  }
  if (device) device->BeginRun(run.profile, std::move(run.outputs_on_gpu), run.owns_caches);
  executor->Start(arguments, run.profile);
}

void Session::State::EndRun() {
  if (executor != nullptr) {
    std::exchange(executor, nullptr)->Reset();
    pool.EndRun();
  }
  arguments.clear();
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (feeds[i].kind() != ValueKind::kNone) feeds[i] = Value();
    fed[i] = false;
  }
}

void Session::State::DropIdleMemory() {
  for (const Program& program : programs) program.executor->DropIdleArena();
  pool.DropIdle();
}

// Only the first program is known yet, which is the only one unless an input has a default.
bool Session::State::TakesGpuInput(size_t index) const {
  return device && std::ranges::none_of(info.inputs, &Port::has_default) &&
         gpu::AcceptsDeviceTensor(programs[0].graph->inputs()[index]);
}

}  // namespace sanderling
