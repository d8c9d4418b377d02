// Runs a corpus in wasm, where sizes have 32 bits and a trap is a finding.
//
//   fuzz_replay SEED MUTANTS LAST_INPUT FOLDER...
//
// Runs each file of the folders and MUTANTS mutations of its structure, and loads as many of its
// bytes. The file and every third of the former run on a mock GPU. Each input is first written to
// LAST_INPUT, so after a trap that file holds the cause.
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include "exercise.h"
#include "mutate.h"

namespace {

// Overwrites a few bytes with a varint, which may then be read as a tag, a length or a size.
std::string Damaged(std::string file, sanderling::Dice& dice) {
  std::string varint;
  auto rest = static_cast<uint64_t>(dice.Integer());
  for (; rest >= 0x80; rest >>= 7) varint += static_cast<char>(rest | 0x80);
  varint += static_cast<char>(rest);
  const size_t at = dice.Below(static_cast<int>(file.size()) + 1);
  return file.replace(at, dice.OneIn(4) ? 1 : varint.size(), varint);
}

void LoadAndRunOnGpu(std::string_view file) {
  sanderling::LoadAndRunOnGpu(file, [](std::string_view /*code*/) {});
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 5) return 2;
  sanderling::Dice dice(std::stoull(arguments[1]));
  const int mutants = std::stoi(arguments[2]);
  int executions = 0;
  const auto attempt = [&](void (*exercise)(std::string_view), const std::string& file) {
    std::ofstream(arguments[3], std::ios::binary) << file;
    exercise(file);
    ++executions;
  };
  for (int i = 4; i < count; ++i) {
    for (const auto& entry : std::filesystem::directory_iterator(arguments[i])) {
      std::ifstream stream(entry.path(), std::ios::binary);
      const std::string original(std::istreambuf_iterator<char>(stream), {});
      attempt(sanderling::LoadInPieces, original);
      attempt(sanderling::LoadAndRun, original);
      attempt(LoadAndRunOnGpu, original);
      for (int mutant = 0; mutant < mutants; ++mutant) {
        attempt(sanderling::LoadInPieces, Damaged(original, dice));
        attempt(mutant % 3 == 2 ? LoadAndRunOnGpu : sanderling::LoadAndRun,
                sanderling::Mutate(original, dice));
      }
    }
  }
  std::printf("%d inputs ran in wasm\n", executions);
  return 0;
}
