// The part of core/session that the GPU's driver, js/gpu, calls.
#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <cstdint>
#include <span>

#include "base/limits.h"
#include "guard.h"
#include "session/session.h"

namespace sanderling {
namespace {

using emscripten::val;

// A view of the list, which holds only until the next call.
template <class Owner>
val TakeCommands(Owner* owner) {
  const std::span<const gpu::Word> words = owner->TakeCommands();
  return val(emscripten::typed_memory_view(words.size(), words.data()));
}

void SendToGpu(Loader* loader, size_t index) { loader->SendToGpu(index); }

bool IsWaiting(Session* session) { return session->is_waiting(); }

void DropIdleBuffers(Session* session) { session->DropIdleBuffers(); }

bool TakesGpuInput(Session* session, size_t index) { return session->takes_gpu_input(index); }

void FeedFromGpu(Session* session, size_t index, int type, const val& dims, uint32_t buffer) {
  const auto rank = dims["length"].as<size_t>();
  CheckRank(rank);
  Shape shape;
  for (size_t axis = 0; axis < rank; ++axis) shape.push_back(dims[axis].as<size_t>());
  session->SetGpuInput(index, ElementTypeFromCode(type), shape, buffer);
}

// `{type, dims}` of an output that the run has left on the GPU.
val GpuOutput(Session* session, size_t index) {
  if (!session->is_gpu_output(index)) return val::undefined();
  const Tensor& tensor = session->output(index).tensor();
  val dims = val::array();
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    dims.set(axis, static_cast<double>(tensor.shape()[axis]));
  }
  val output = val::object();
  output.set("type", static_cast<double>(tensor.type()));
  output.set("dims", dims);
  return output;
}

void ExportOutput(Session* session, size_t index, uint32_t buffer) {
  session->ExportOutput(index, buffer);
}

}  // namespace

EMSCRIPTEN_BINDINGS(gpu) {
  Bind<SendToGpu>("sendToGpu");
  Bind<TakeCommands<Loader>>("takeLoadCommands");
  Bind<TakeCommands<Session>>("takeCommands");
  Bind<IsWaiting>("isWaiting");
  Bind<DropIdleBuffers>("dropIdleBuffers");
  Bind<TakesGpuInput>("takesGpuInput");
  Bind<FeedFromGpu>("feedFromGpu");
  Bind<GpuOutput>("gpuOutput");
  Bind<ExportOutput>("exportOutput");
}

}  // namespace sanderling
