// What the fuzzers do with an input. An Error is a fine outcome; kInternal aborts the process.
#ifndef SANDERLING_FUZZ_EXERCISE_H_
#define SANDERLING_FUZZ_EXERCISE_H_

#include <string_view>

#include "mock_gpu.h"

namespace sanderling {

// Loads `file` whole and in pieces, and aborts unless both end alike.
void LoadInPieces(std::string_view file);

// Loads, optimises and runs `file` within a budget of steps and memory, on feeds that follow from
// its bytes.
void LoadAndRun(std::string_view file);

// The same on a MockGpu, whose bindings may be so small that tensors are split.
void LoadAndRunOnGpu(std::string_view file, ShaderSink sink);

}  // namespace sanderling

#endif  // SANDERLING_FUZZ_EXERCISE_H_
