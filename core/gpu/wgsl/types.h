// How elements appear in WGSL. Every float is an f32 there, an int64 is a vec2u, and any narrower
// integer or bool is an i32. A `width` is 1 or 4 elements.
#ifndef SANDERLING_GPU_WGSL_TYPES_H_
#define SANDERLING_GPU_WGSL_TYPES_H_

#include <string>
#include <string_view>

#include "tensor/element_type.h"

namespace sanderling::gpu {

bool HasWgslType(ElementType type);
const char* WgslType(ElementType type, int width = 1);

// `i32` or `u32`: how the bits of a narrow integer are extended.
const char* Signedness(ElementType type);

// An expression for the element of type `to` that Cast makes of the variable `x`.
std::string Converted(std::string_view x, ElementType from, ElementType to);

}  // namespace sanderling::gpu

#endif  // SANDERLING_GPU_WGSL_TYPES_H_
