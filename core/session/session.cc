#include "session/session.h"

#include <utility>

#include "session/reports.h"
#include "session/state.h"

namespace sanderling {

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}

Session::~Session() = default;

const ModelInfo& Session::info() const { return state_->info; }

Tensor Session::NewTensor(ElementType type, const Shape& shape) {
  const ChargeTo charge(state_->account);
  return state_->pool.NewTensor(type, shape);
}

void Session::SetInput(size_t index, Value value) { state_->Feed(index, std::move(value)); }

void Session::Start(bool profile) {
  state_->Start({.profile = profile, .outputs_on_gpu = state_->outputs_on_gpu});
}

bool Session::Step(double milliseconds) {
  const ChargeTo charge(state_->account);
  if (state_->generation != nullptr) return state_->generation->Step(milliseconds);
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
  state.EndRun();
  if (state.generation != nullptr) std::exchange(state.generation, nullptr)->Reset();
  if (state.device) state.device->EndRun();
}

void Session::BeginGeneration(uint32_t id, Ints prompt, const GenerationOptions& options) {
  const ChargeTo charge(state_->account);
  auto generation = std::make_unique<Generation>(*state_, std::move(prompt), options);
  state_->generations[id] = std::move(generation);
  state_->EndRun();
}

void Session::StartToken(uint32_t id) {
  const auto found = state_->generations.find(id);
  if (found == state_->generations.end())
    Fail(ErrorCode::kInvalidInput, "the generation has ended");
  state_->generation = found->second.get();
}

int64_t Session::token() const { return state_->generation->token(); }

void Session::EndGeneration(uint32_t id) {
  if (auto entry = state_->generations.extract(id)) entry.mapped()->End();
}

std::span<const gpu::Word> Session::TakeCommands() { return state_->device->commands().Take(); }

bool Session::is_waiting() const { return state_->device && state_->device->is_waiting(); }

void Session::DropIdleBuffers() { state_->device->DropIdle(); }

bool Session::takes_gpu_input(size_t index) const { return state_->TakesGpuInput(index); }

void Session::SetGpuInput(size_t index, ElementType type, const Shape& shape, uint32_t foreign) {
  const ChargeTo charge(state_->account);
  SetInput(index, state_->device->Import(type, shape, foreign));
}

bool Session::is_gpu_output(size_t index) const { return output(index).tensor().is_on_device(); }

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
