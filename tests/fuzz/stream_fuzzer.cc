// The streaming import, on libFuzzer's own mutations of bytes.
#include <cstddef>
#include <cstdint>

#include "exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sanderling::LoadInPieces({reinterpret_cast<const char*>(data), size});
  return 0;
}
