// Lowering for the GPU, on mutations of a model's structure. Each new shader goes to the folder
// $SANDERLING_SHADERS with the model that made it, for validate_shaders.ts.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

#include "exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const folder = std::getenv("SANDERLING_SHADERS");
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  sanderling::LoadAndRunOnGpu(file, [&](std::string_view code) {
    if (folder == nullptr) return;
    const std::string stem = folder + ('/' + std::to_string(std::hash<std::string_view>()(code)));
    if (std::filesystem::exists(stem + ".wgsl")) return;
    std::ofstream(stem + ".onnx", std::ios::binary) << file;
    std::ofstream(stem + ".wgsl") << code;
  });
  return 0;
}
