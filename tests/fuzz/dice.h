#ifndef SANDERLING_FUZZ_DICE_H_
#define SANDERLING_FUZZ_DICE_H_

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace sanderling {

// Random choices that are the same natively and in wasm, and that favour values at the edges.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}
  explicit Dice(std::string_view bytes) {
    for (const char byte : bytes) state_ = state_ * 31 + static_cast<uint8_t>(byte);
  }

  // For `count > 0`. Knuth's MMIX generator, whose high bits are the good ones.
  int Below(int count) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<int>(state_ >> 33) % count;
  }
  bool OneIn(int count) { return Below(count) == 0; }

  template <class T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(static_cast<int>(choices.size()))];
  }

  // Mostly small. The others overflow 32 or 64 bits alone, in a sum or in a product.
  int64_t Integer() {
    if (!OneIn(4)) return OneIn(4) ? -1 - Below(5) : Below(OneIn(4) ? 34 : 5);
    if (OneIn(6)) return Pick({INT64_MAX, INT64_MIN, INT64_MAX - 1, INT64_MIN + 1});
    const int64_t power = int64_t{1} << Pick({8, 11, 15, 16, 16, 28, 29, 30, 31, 31, 32, 33, 62});
    return (power + Below(3) - 1) * (OneIn(4) ? -1 : 1);
  }

  float Real() {
    if (OneIn(2)) return static_cast<float>(Integer()) / Pick({1.0f, 1.0f, 2.0f, 3.0f});
    return Pick({NAN, INFINITY, -INFINITY, -0.0f, 1e-45f, 1e-9f, 3e38f, -3e38f, 0.999f});
  }

 private:
  uint64_t state_ = 0;
};

}  // namespace sanderling

#endif  // SANDERLING_FUZZ_DICE_H_
