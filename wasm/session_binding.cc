// core/session for JavaScript. js/engine/binding.ts declares the same functions.
#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/thread_pool.h"
#include "guard.h"
#include "session/session.h"
#include "value_binding.h"

namespace sanderling {
namespace {

using emscripten::val;

val ToJs(const std::string& text) { return val::u8string(text.c_str()); }
val ToJs(int64_t number) { return val(static_cast<double>(number)); }
val ToJs(ElementType type) { return ToJs(static_cast<int64_t>(type)); }
val ToJs(const Dim& dim) { return dim.is_integer() ? ToJs(dim.value()) : ToJs(ToString(dim)); }
val ToJs(const Port& port);
val ToJs(const ExternalRange& range);

template <class T>
val ToJs(const std::pair<std::string, T>& entry) {
  val pair = val::array();
  pair.set(0, ToJs(entry.first));
  pair.set(1, ToJs(entry.second));
  return pair;
}

template <class T>
val ToJs(const std::vector<T>& items) {
  val list = val::array();
  for (size_t i = 0; i < items.size(); ++i) list.set(i, ToJs(items[i]));
  return list;
}

val ToJs(const Port& port) {
  val object = val::object();
  object.set("name", ToJs(port.name));
  object.set("kind", ToJs(static_cast<int64_t>(port.fact.kind())));
  object.set("type", ToJs(port.fact.type()));
  object.set("keyType", ToJs(port.key_type));
  object.set("shape", port.fact.has_rank() ? ToJs(port.fact.dims()) : val::null());
  object.set("optional", port.fact.is_optional());
  object.set("hasDefault", port.has_default);
  return object;
}

val ToJs(const ExternalRange& range) {
  val object = val::object();
  object.set("tensor", ToJs(range.tensor_name));
  object.set("location", ToJs(range.location));
  object.set("offset", static_cast<double>(range.offset));
  object.set("length", static_cast<double>(range.length));
  object.set("suitsGpu", range.suits_gpu);
  return object;
}

void AddGpu(const val& gpu, SessionOptions& options) {
  options.gpu = {.max_binding_bytes = gpu["maxBindingBytes"].as<uint32_t>(),
                 .max_storage_buffers = gpu["maxStorageBuffers"].as<uint32_t>()};
  const val outputs = gpu["outputs"];
  options.all_outputs_on_gpu = outputs.isString();
  if (options.all_outputs_on_gpu) return;
  for (size_t i = 0; i < outputs["length"].as<size_t>(); ++i) {
    options.outputs_on_gpu.push_back(outputs[i].as<std::string>());
  }
}

// `overrides` is an array of [name, size], and `gpu` is undefined for a session on the CPU.
Loader* NewLoader(int level, const val& overrides, double memory_limit, const val& gpu) {
  SessionOptions options{.level = static_cast<OptimizationLevel>(level),
                         .memory_limit = static_cast<uint64_t>(memory_limit)};
  for (size_t i = 0; i < overrides["length"].as<size_t>(); ++i) {
    options.dimension_overrides.emplace_back(overrides[i][0].as<std::string>(),
                                             overrides[i][1].as<int>());
  }
  if (!gpu.isUndefined()) AddGpu(gpu, options);
  return new Loader(std::move(options));
}

void Append(Loader* loader) { loader->Append(StagedBytes()); }

val Finish(Loader* loader) { return ToJs(loader->Finish()); }

uintptr_t ExternalAddress(Loader* loader, size_t index) {
  return reinterpret_cast<uintptr_t>(loader->ExternalBytes(index).data());
}

Session* CreateSession(Loader* loader) { return loader->CreateSession().release(); }

val Info(Session* session) {
  const ModelInfo& info = session->info();
  val object = val::object();
  object.set("irVersion", ToJs(info.ir_version));
  object.set("modelVersion", ToJs(info.model_version));
  object.set("producerName", ToJs(info.producer_name));
  object.set("producerVersion", ToJs(info.producer_version));
  object.set("domain", ToJs(info.domain));
  object.set("description", ToJs(info.description));
  object.set("graphName", ToJs(info.graph_name));
  object.set("opsets", ToJs(info.opsets));
  object.set("properties", ToJs(info.properties));
  object.set("inputs", ToJs(info.inputs));
  object.set("outputs", ToJs(info.outputs));
  return object;
}

void Feed(Session* session, size_t index) { session->SetInput(index, PopValue()); }
void Start(Session* session, bool profile) { session->Start(profile); }
bool Step(Session* session, double milliseconds) { return session->Step(milliseconds); }
void PushOutput(Session* session, size_t index) { PushValue(session->output(index)); }
void Reset(Session* session) { session->Reset(); }

// The prompt is on the stack.
void BeginGeneration(Session* session, uint32_t id, const val& settings) {
  const auto number = [&](const char* name) { return settings[name].as<double>(); };
  const SamplingOptions sampling{
      .repetition_penalty = static_cast<float>(number("repetitionPenalty")),
      .temperature = static_cast<float>(number("temperature")),
      .top_k = static_cast<uint32_t>(number("topK")),
      .top_p = static_cast<float>(number("topP")),
      .seed = static_cast<uint64_t>(static_cast<int64_t>(number("seed")))};
  session->BeginGeneration(id, PopValue().tensor().ToInts(),
                           {sampling, settings["reuse"].isTrue()});
}

void StartToken(Session* session, uint32_t id) { session->StartToken(id); }
int Token(Session* session) { return static_cast<int>(session->token()); }
void EndGeneration(Session* session, uint32_t id) { session->EndGeneration(id); }

std::string Explain(Session* session) { return session->Explain(); }
std::string Profile(Session* session) { return session->Profile(); }

}  // namespace

EMSCRIPTEN_BINDINGS(sessions) {
  emscripten::class_<Loader>("Loader");
  emscripten::class_<Session>("Session");
  Bind<StartThreads>("startThreads");
  Bind<LimitThreads>("limitThreads");
  Bind<NewLoader>("newLoader");
  Bind<Append>("append");
  Bind<Finish>("finish");
  Bind<ExternalAddress>("externalAddress");
  Bind<CreateSession>("createSession");
  Bind<Info>("info");
  Bind<Feed>("feed");
  Bind<Start>("start");
  Bind<Step>("step");
  Bind<PushOutput>("pushOutput");
  Bind<Reset>("reset");
  Bind<BeginGeneration>("beginGeneration");
  Bind<StartToken>("startToken");
  Bind<Token>("token");
  Bind<EndGeneration>("endGeneration");
  Bind<Explain>("explain");
  Bind<Profile>("profile");
}

}  // namespace sanderling
