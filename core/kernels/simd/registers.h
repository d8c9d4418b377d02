#ifndef SANDERLING_KERNELS_SIMD_REGISTERS_H_
#define SANDERLING_KERNELS_SIMD_REGISTERS_H_

#include <cstdint>

namespace sanderling {

// How many vector registers a tile may count on. A tile's shape changes no result.
enum class Registers : uint8_t { k16, k32 };

Registers HostRegisters();

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIMD_REGISTERS_H_
