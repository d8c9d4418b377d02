#include "kernels/random/random.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"

namespace sanderling {

// Mixing the seed keeps the streams of nearby seeds apart.
RandomStream::RandomStream(uint64_t seed) : state_(seed) { state_ = NextBits(); }

uint64_t RandomStream::NextBits() {
  uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

double RandomStream::NextUniform() { return static_cast<double>(NextBits() >> 11) * 0x1p-53; }

void RandomStream::FillUniform(float* values, size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<float>(NextBits() >> 40) * 0x1p-24F;
}

void RandomStream::FillUniform(double* values, size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] = NextUniform();
}

// Marsaglia's polar method, which makes two values of a point in the unit disc.
template <class T>
void RandomStream::FillNormal(T* values, size_t count) {
  for (size_t i = 0; i < count;) {
    const double x = 2 * NextUniform() - 1;
    const double y = 2 * NextUniform() - 1;
    const double square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    values[i++] = static_cast<T>(x * scale);
    if (i < count) values[i++] = static_cast<T>(y * scale);
  }
}

template void RandomStream::FillNormal(float*, size_t);
template void RandomStream::FillNormal(double*, size_t);

void RandomStream::FillClasses(const double* logits, size_t classes, double* running,
                               int64_t* draws, size_t count) {
  double peak = -std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < classes; ++i) peak = std::max(peak, logits[i]);
  double total = 0;
  for (size_t i = 0; i < classes; ++i) running[i] = total += std::exp(logits[i] - peak);
  Require(total > 0, "a row of log-probabilities must have a finite largest value, and no NaN");
  for (size_t i = 0; i < count; ++i) {
    draws[i] = std::upper_bound(running, running + classes - 1, NextUniform() * total) - running;
  }
}

}  // namespace sanderling
