#include "gpu/device.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "gpu/wgsl/library.h"

namespace sanderling::gpu {

Device::Device(const Capabilities& capabilities)
    : capabilities_(capabilities), pool_(commands_, capabilities_), faults_(commands_) {}

Device::~Device() = default;

Tensor Device::NewTensor(ElementType type, const Shape& shape) {
  const size_t bytes = CheckedBytes({shape.Count(), ByteWidth(type)});
  return {type, shape, pool_.Take(bytes, /*for_write=*/false), nullptr};
}

Tensor Device::Upload(const Tensor& tensor) {
  return Fill(pool_.Take(tensor.byte_size(), /*for_write=*/true), tensor);
}

Tensor Device::Store(const Tensor& tensor) {
  return Fill(std::make_shared<Memory>(commands_, capabilities_, tensor.byte_size()), tensor);
}

void Device::Download(const Tensor& source, const Tensor& target) {
  ForEachPart(source, [&](Id part, size_t offset, size_t bytes) {
    commands_.Read(part, {target.data() + offset, bytes});
  });
}

Tensor Device::Import(ElementType type, const Shape& shape, Id foreign) {
  Tensor tensor = NewTensor(type, shape);
  ForEachPart(tensor, [&](Id part, size_t offset, size_t bytes) {
    commands_.Copy(foreign, offset, part, 0, bytes);
  });
  return tensor;
}

void Device::Export(const Tensor& tensor, Id foreign) {
  ForEachPart(tensor, [&](Id part, size_t offset, size_t bytes) {
    commands_.Copy(part, 0, foreign, offset, bytes);
  });
}

bool Device::MayUpdate(const Tensor& tensor) const {
  return owns_caches_ && tensor.buffer().use_count() == (pool_.Holds(*tensor.buffer()) ? 2 : 1);
}

Id Device::Pipeline(const std::string& code, std::string_view label, size_t reads, size_t writes) {
  Id& pipeline = pipelines_[code];
  if (pipeline == 0) pipeline = commands_.CreatePipeline(WithLibrary(code), label, reads, writes);
  return pipeline;
}

void Device::Announce(const Op& op, double work) {
  if (batch_work_ + work > kWorkPerSubmit) Submit();
  batch_work_ += work;
  if (!timings_.empty()) timings_.back().ops.push_back(&op);
}

void Device::BeginRun(bool profile, std::vector<bool> left_outputs, bool owns_caches) {
  owns_caches_ = owns_caches;
  left_outputs_ = std::move(left_outputs);
  timings_.assign(profile ? 1 : 0, {});
  if (profile) milliseconds_.clear();
}

void Device::Await() {
  faults_.Read();
  Submit();
  is_waiting_ = true;
}

void Device::Resume() {
  if (!std::exchange(is_waiting_, false)) return;
  for (const auto& [ops, milliseconds] : timings_) {
    for (size_t i = 0; i < ops.size(); ++i) milliseconds_[ops[i]] += milliseconds[i];
  }
  timings_.assign(timings_.empty() ? 0 : 1, {});
  faults_.Check();
}

void Device::EndRun() {
  is_waiting_ = false;
  batch_work_ = 0;
  faults_.Clear();
  pool_.EndRun();
}

double Device::MillisecondsOf(const Op& op) const {
  const auto found = milliseconds_.find(&op);
  return found == milliseconds_.end() ? 0 : found->second;
}

Tensor Device::Fill(std::shared_ptr<Memory> memory, const Tensor& source) {
  // The arena may be overwritten before the commands are replayed.
  const Tensor owned = source.buffer() != nullptr ? source : source.Clone();
  Tensor tensor(source.type(), source.shape(), std::move(memory), nullptr);
  ForEachPart(tensor, [&](Id part, size_t offset, size_t bytes) {
    commands_.Write(part, {owned.data() + offset, bytes}, owned.buffer());
  });
  return tensor;
}

void Device::ForEachPart(const Tensor& tensor, FunctionRef<void(Id, size_t, size_t)> visit) const {
  const std::span<const Id> parts = MemoryOf(tensor).Use();
  const size_t step = PartBytes(capabilities_);
  for (size_t offset = 0; offset < tensor.byte_size(); offset += step) {
    visit(parts[offset / step], offset, std::min(step, tensor.byte_size() - offset));
  }
}

void Device::Submit() {
  batch_work_ = 0;
  if (timings_.empty() || timings_.back().ops.empty()) return commands_.Submit();
  timings_.back().milliseconds.resize(timings_.back().ops.size());
  commands_.Submit(timings_.back().milliseconds.data());
  timings_.emplace_back();
}

}  // namespace sanderling::gpu
