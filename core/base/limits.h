// The stated limits of the engine. Each is well above what real models need.
#ifndef SANDERLING_BASE_LIMITS_H_
#define SANDERLING_BASE_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace sanderling {

// Patch embeddings of video models reach rank 10.
inline constexpr size_t kMaxRank = 12;

// Subgraphs in subgraphs, and functions that call functions. It bounds every recursion.
inline constexpr int kMaxNesting = 32;

// Nodes in a model once its functions are expanded.
inline constexpr size_t kMaxNodes = 1'000'000;

// Elements along one axis, and in one tensor: any index fits a signed wasm32 word.
inline constexpr int64_t kMaxElements = INT32_MAX;

// Bytes in one buffer: any offset fits a signed wasm32 word, padding included.
inline constexpr size_t kMaxBufferBytes = INT32_MAX - 4096;

}  // namespace sanderling

#endif  // SANDERLING_BASE_LIMITS_H_
