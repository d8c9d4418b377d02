#ifndef SANDERLING_OPTIMIZE_LEVEL_H_
#define SANDERLING_OPTIMIZE_LEVEL_H_

#include <cstdint>
#include <map>
#include <string_view>

namespace sanderling {

enum class OptimizationLevel : uint8_t {
  kDisabled,  // Only the lowering that kernels need.
  kBasic,     // Also the rules that keep every bit.
  kAll,       // Also the rules that may round differently.
};

// How often each rule fired, by its name.
using Rewrites = std::map<std::string_view, int>;

}  // namespace sanderling

#endif  // SANDERLING_OPTIMIZE_LEVEL_H_
