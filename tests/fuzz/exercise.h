// What the fuzzers do with an input. An Error is a fine outcome; kInternal aborts the process.
#ifndef SANDERLING_FUZZ_EXERCISE_H_
#define SANDERLING_FUZZ_EXERCISE_H_

#include <string_view>

namespace sanderling {

// Loads `file` whole and in pieces, and aborts unless both end alike.
void LoadInPieces(std::string_view file);

// Loads, optimises and runs `file` within a budget of steps and memory, on feeds that follow from
// its bytes.
void LoadAndRun(std::string_view file);

}  // namespace sanderling

#endif  // SANDERLING_FUZZ_EXERCISE_H_
