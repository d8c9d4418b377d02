#include "ops/packing.h"

#include <utility>
#include <vector>

#include "base/checked.h"

namespace sanderling {

Kernel PackingFirst(Packing packing, Kernel kernel) {
  const size_t front = RoundUp(packing.bytes, Buffer::kAlignment);
  const size_t scratch = CheckedBytes({uint64_t{front} + kernel.scratch_bytes()});
  const bool is_pausable = kernel.is_pausable();
  Kernel both = [front, pack = std::move(packing.pack), run = std::move(kernel)](const Call& call) {
    pack(call, call.scratch());
    const Value packed =
        Tensor(ElementType::kUint8, {static_cast<int64_t>(front)}, nullptr, call.scratch());
    std::vector<const Value*> inputs;
    for (size_t i = 0; i < call.input_count(); ++i) {
      inputs.push_back(i == 1 ? &packed : &call.value(i));
    }
    run(call.With(inputs, call.scratch() + front));
  };
  both = std::move(both).WithScratch(scratch);
  return is_pausable ? std::move(both).Pausable() : std::move(both);
}

}  // namespace sanderling
