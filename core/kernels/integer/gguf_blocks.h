// The quantised blocks of GGUF files, as ONNX's DequantizePacked defines them.
#ifndef SANDERLING_KERNELS_INTEGER_GGUF_BLOCKS_H_
#define SANDERLING_KERNELS_INTEGER_GGUF_BLOCKS_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace sanderling {

struct GgufFormat {
  struct Scaling {
    float factor;
    float offset = -0.0f;  // Adding it changes not even a zero.
  };

  const char* name;
  size_t elements;  // Of a block.
  size_t bytes;
  // Element `i` is `code(block, i)` times the factor of `scaling(block, i / 16)`, plus its offset.
  Scaling (*scaling)(const uint8_t* block, int run);
  int (*code)(const uint8_t* block, int i);
};

// All but those whose codes are rows of a large codebook.
std::span<const GgufFormat> GgufFormats();

void DecodeGgufBlocks(const GgufFormat& format, const uint8_t* blocks, size_t count, float* out);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_GGUF_BLOCKS_H_
