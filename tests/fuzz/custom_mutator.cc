// Has libFuzzer mutate a model's structure in place of its bytes.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "mutate.h"

namespace {

std::string_view View(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// The size of `file`, or 0 if it does not fit.
size_t Store(const std::string& file, uint8_t* target, size_t capacity) {
  if (file.size() > capacity) return 0;
  std::ranges::copy(file, target);
  return file.size();
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  sanderling::Dice dice(seed);
  return Store(sanderling::Mutate(View(data, size), dice), data, capacity);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                            const uint8_t* second, size_t second_size,
                                            uint8_t* target, size_t capacity, unsigned seed) {
  sanderling::Dice dice(seed);
  // libFuzzer asks for this as often as for a mutation, but most grafts do not take.
  if (!dice.OneIn(6)) return 0;
  return Store(sanderling::Graft(View(first, first_size), View(second, second_size), dice), target,
               capacity);
}
