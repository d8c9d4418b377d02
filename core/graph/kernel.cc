#include "graph/kernel.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace sanderling {

bool Call::is_last_use(size_t input) const {
  return std::ranges::count(expiring_, inputs_[input]) > 0 &&
         std::ranges::count(inputs_, inputs_[input]) == 1;
}

Value Call::Take(size_t input) const {
  if (!is_last_use(input)) return value(input);
  return std::exchange(**std::ranges::find(expiring_, inputs_[input]), Value());
}

const Tensor& Call::Allocate(size_t output, ElementType type, const Shape& shape) const {
  Value& value = *outputs_[output];
  if (!value.is_tensor()) value = Tensor(type, shape);
  const Tensor& tensor = value.tensor();
  Require(tensor.type() == type && tensor.shape() == shape, "output {} is {}{}, not {}{}", output,
          type, shape, tensor.type(), tensor.shape());
  return tensor;
}

void Call::Set(size_t output, const Value& value) const {
  if (!outputs_[output]->is_tensor()) {
    *outputs_[output] = value.Owned();
    return;
  }
  const Tensor source = value.tensor().Contiguous();
  const Tensor& target = Allocate(output, source.type(), source.shape());
  if (source.count() > 0) std::memmove(target.data(), source.data(), source.byte_size());
  // The strings belong to `value`, which may not outlive this call.
  target.AdoptStrings();
}

Controller::~Controller() = default;

Kernel::Kernel() = default;
Kernel::Kernel(Kernel&&) noexcept = default;
Kernel& Kernel::operator=(Kernel&&) noexcept = default;
Kernel::~Kernel() = default;

Kernel Kernel::View(std::vector<size_t> byte_offsets) {
  Kernel kernel;
  kernel.view_offsets_ = std::move(byte_offsets);
  return kernel;
}

Kernel Kernel::Controlled(std::unique_ptr<Controller> controller) {
  Kernel kernel;
  kernel.controller_ = std::move(controller);
  return kernel;
}

Kernel Kernel::WithScratch(size_t bytes) && {
  scratch_bytes_ = bytes;
  return std::move(*this);
}

Kernel Kernel::Updating() && {
  updates_ = true;
  return std::move(*this).InPlace();
}

Kernel Kernel::SettingOutputs() && {
  sets_outputs_ = true;
  return std::move(*this);
}

Kernel Kernel::Waiting() && {
  waits_ = true;
  return std::move(*this);
}

Kernel Kernel::Pausable() && {
  is_pausable_ = true;
  return std::move(*this);
}

Kernel Kernel::InPlace(uint32_t inputs) && {
  in_place_inputs_ = inputs;
  return std::move(*this);
}

}  // namespace sanderling
