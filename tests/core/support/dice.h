#ifndef SANDERLING_SUPPORT_DICE_H_
#define SANDERLING_SUPPORT_DICE_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>

#include "tensor/shape.h"

namespace sanderling {

// Random choices that are the same for one seed on every platform.
class Dice {
 public:
  explicit Dice(uint32_t seed = 1) : engine_(seed) {}

  size_t Below(size_t limit) { return limit == 0 ? 0 : engine_() % limit; }
  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) { return low + Below(high - low + 1); }
  Ints Several(size_t count, int64_t low, int64_t high) {
    Ints values(count);
    for (int64_t& value : values) value = Between(low, high);
    return values;
  }
  bool Chance(size_t one_in) { return Below(one_in) == 0; }
  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }
  uint32_t NewSeed() { return engine_(); }

 private:
  std::mt19937 engine_;
};

}  // namespace sanderling

#endif  // SANDERLING_SUPPORT_DICE_H_
