#include "kernels/elementwise/functions.h"

#include <cstddef>

namespace sanderling {
namespace {

using enum Effort;

constexpr FunctionTraits kUnaryTraits[] = {
#define TRAITS(...) {.name = __VA_ARGS__}
#define UNARY(kind, traits, ...) traits,
#include "kernels/elementwise/unary_functions.inc"
#undef UNARY
#undef TRAITS
};

#define SANDERLING_TRAITS(kind, ...) {.name = __VA_ARGS__},
constexpr FunctionTraits kBinaryTraits[] = {SANDERLING_BINARY_FUNCTIONS(SANDERLING_TRAITS)};
#undef SANDERLING_TRAITS

}  // namespace

const FunctionTraits& TraitsOf(UnaryKind kind) { return kUnaryTraits[static_cast<size_t>(kind)]; }

const FunctionTraits& TraitsOf(BinaryKind kind) { return kBinaryTraits[static_cast<size_t>(kind)]; }

}  // namespace sanderling
