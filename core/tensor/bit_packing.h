// Between a tensor's one element per byte and ONNX's packed layout, low bits first.
#ifndef SANDERLING_TENSOR_BIT_PACKING_H_
#define SANDERLING_TENSOR_BIT_PACKING_H_

#include <cstddef>

#include "tensor/tensor.h"

namespace sanderling {

// Bytes that `count` elements take in a file or in JavaScript.
size_t PackedSize(ElementType type, size_t count);

// Turns the PackedSize bytes at the start of `tensor` into its elements. Bools become 0 or 1.
void UnpackInPlace(const Tensor& tensor);

// A tensor whose first PackedSize bytes are the packed elements: itself, if its type fills bytes.
Tensor Packed(const Tensor& tensor);

}  // namespace sanderling

#endif  // SANDERLING_TENSOR_BIT_PACKING_H_
