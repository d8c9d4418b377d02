#ifndef SANDERLING_WASM_VALUE_BINDING_H_
#define SANDERLING_WASM_VALUE_BINDING_H_

#include <cstddef>
#include <span>

#include "tensor/value.h"

namespace sanderling {

// The stack on which JavaScript builds feeds and takes outputs apart.
void PushValue(Value value);
Value PopValue();

// What JavaScript last wrote to the memory that `stage(size)` gave it.
std::span<const std::byte> StagedBytes();

}  // namespace sanderling

#endif  // SANDERLING_WASM_VALUE_BINDING_H_
