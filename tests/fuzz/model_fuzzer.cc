// Loading, optimising and running, on mutations of a model's structure.
#include <cstddef>
#include <cstdint>

#include "exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sanderling::LoadAndRun({reinterpret_cast<const char*>(data), size});
  return 0;
}
