#ifndef SANDERLING_FUZZ_FINDING_H_
#define SANDERLING_FUZZ_FINDING_H_

#include <cstdio>
#include <cstdlib>
#include <string>

namespace sanderling {

// Ends the process, upon which libFuzzer keeps the input.
[[noreturn]] inline void Abort(const std::string& finding) {
  std::fprintf(stderr, "FINDING: %s\n", finding.c_str());
  std::abort();
}

}  // namespace sanderling

#endif  // SANDERLING_FUZZ_FINDING_H_
