// Runs a corpus in wasm, where sizes have 32 bits and a trap is a finding.
//
//   fuzz_replay SEED MUTANTS LAST_INPUT FOLDER...
//
// Runs each file of the folders and MUTANTS mutations of it. Each input is first written to
// LAST_INPUT, so after a trap that file holds the cause.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "exercise.h"
#include "mutate.h"

int main(int count, char** arguments) {
  if (count < 5) return 2;
  sanderling::Dice dice(std::stoull(arguments[1]));
  const int mutants = std::stoi(arguments[2]);
  int executions = 0;
  for (int i = 4; i < count; ++i) {
    for (const auto& entry : std::filesystem::directory_iterator(arguments[i])) {
      std::ifstream stream(entry.path(), std::ios::binary);
      const std::string original(std::istreambuf_iterator<char>(stream), {});
      for (int mutant = 0; mutant <= mutants; ++mutant, ++executions) {
        const std::string file = mutant == 0 ? original : sanderling::Mutate(original, dice);
        std::ofstream(arguments[3], std::ios::binary) << file;
        sanderling::LoadAndRun(file);
      }
    }
  }
  std::printf("%d inputs ran in wasm\n", executions);
  return 0;
}
