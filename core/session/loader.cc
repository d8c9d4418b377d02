#include <algorithm>
#include <utility>

#include "cpu/lower.h"
#include "gpu/lower.h"
#include "optimize/optimize.h"
#include "session/state.h"

namespace sanderling {
namespace {

// At load, operands that an operator rejects are a fault of the model.
void AtLoad(const Session::State& state, FunctionRef<void()> work) {
  const ChargeTo charge(state.account);
  try {
    work();
  } catch (Error& error) {
    if (error.code() == ErrorCode::kOperatorFailed) error.set_code(ErrorCode::kInvalidModel);
    throw;
  }
}

// Refuses a model before its external data is fetched, if that alone cannot fit.
void CheckRoomFor(const std::vector<ExternalRange>& ranges, const MemoryAccount& account,
                  bool has_gpu) {
  constexpr uint64_t kAddressableBytes = uint64_t{1} << 32;
  uint64_t bytes = account.used;
  uint64_t on_host = bytes;
  for (const ExternalRange& range : ranges) {
    bytes += range.length;
    on_host += has_gpu && range.suits_gpu ? 0 : range.length;
  }
  if (on_host >= kAddressableBytes) {
    Fail(
        ErrorCode::kOutOfMemory,
        "the model's weights take {} bytes, but WebAssembly's limit is 4 GiB: quantise or split it",
        bytes);
  }
  if (bytes > account.limit) {
    Fail(ErrorCode::kOutOfMemory, "the model's weights take {} bytes, but its memoryLimit is {}",
         bytes, account.limit);
  }
}

// JavaScript packs the elements that are narrower than a byte, so those must come back.
std::vector<bool> OutputsOnGpu(const SessionOptions& options, const ModelInfo& info) {
  std::vector<bool> flags;
  for (const Port& output : info.outputs) {
    const bool is_wanted =
        options.all_outputs_on_gpu || std::ranges::count(options.outputs_on_gpu, output.name) > 0;
    flags.push_back(is_wanted && (output.fact.is_none() || BitWidth(output.fact.type()) >= 8));
  }
  return flags;
}

}  // namespace

void Session::State::Compile() {
  AtLoad(*this, [&] {
    Program program{fed,
                    model->Import(fed, /*trusts_sizes=*/options.level == OptimizationLevel::kAll)};
    if (std::ranges::none_of(info.inputs, &Port::has_default)) model.reset();
    Optimize(*program.graph, options.level, program.rewrites);
    if (device) program.graph = gpu::Lower(std::move(program.graph), *device, info.is_decoder);
    cpu::Lower(*program.graph, options.level, program.rewrites);
    program.executor = std::make_unique<Executor>(*program.graph, pool,
                                                  /*is_frugal=*/options.memory_limit <= UINT32_MAX);
    programs.push_back(std::move(program));
  });
}

Loader::Loader(SessionOptions options) : state_(std::make_unique<Session::State>()) {
  state_->account->limit = options.memory_limit;
  // Only this state charges the account, so nothing calls this once it is gone.
  state_->account->reclaim = [state = state_.get()] { state->DropIdleMemory(); };
  if (options.gpu) state_->device = std::make_unique<gpu::Device>(*options.gpu);
  state_->options = std::move(options);
}

Loader::~Loader() = default;

void Loader::Append(std::span<const std::byte> bytes) {
  AtLoad(*state_, [&] { state_->stream.Append(bytes); });
}

const std::vector<ExternalRange>& Loader::Finish() {
  AtLoad(*state_, [&] {
    state_->stream.Finish();
    state_->model =
        std::make_unique<Model>(std::move(state_->stream), state_->options.dimension_overrides);
  });
  CheckRoomFor(state_->model->external_ranges(), *state_->account, state_->device != nullptr);
  return state_->model->external_ranges();
}

std::span<std::byte> Loader::ExternalBytes(size_t index) {
  const ChargeTo charge(state_->account);
  const Buffer& data = *state_->model->ExternalData(index);
  return {data.data(), data.size()};
}

void Loader::SendToGpu(size_t index) {
  const ChargeTo charge(state_->account);
  std::shared_ptr<Buffer>& data = state_->model->ExternalData(index);
  const Tensor bytes(ElementType::kUint8, {static_cast<int64_t>(data->size())}, data, data->data());
  data = state_->device->Store(bytes).buffer();
}

std::span<const gpu::Word> Loader::TakeCommands() { return state_->device->commands().Take(); }

std::unique_ptr<Session> Loader::CreateSession() {
  Session::State& state = *state_;
  state.info = state.model->info();
  for (const Port& input : state.info.inputs) state.fed.push_back(!input.has_default);
  if (state.device) state.outputs_on_gpu = OutputsOnGpu(state.options, state.info);
  state.feeds.resize(state.fed.size());
  state.Compile();
  for (size_t i = 0; i < state.info.outputs.size(); ++i) {
    Fact& declared = state.info.outputs[i].fact;
    const Fact& inferred = state.programs[0].graph->outputs()[i]->fact;
    if (declared.is_none() || declared.type() != inferred.type()) declared = inferred.Like();
  }
  auto session = std::make_unique<Session>(std::move(state_));
  session->Reset();
  return session;
}

}  // namespace sanderling
