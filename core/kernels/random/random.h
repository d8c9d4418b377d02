#ifndef SANDERLING_KERNELS_RANDOM_RANDOM_H_
#define SANDERLING_KERNELS_RANDOM_RANDOM_H_

#include <cstddef>
#include <cstdint>

namespace sanderling {

// Steele, Lea and Flood's SplitMix64. It is fast and passes BigCrush, but is not for secrets.
class RandomStream {
 public:
  explicit RandomStream(uint64_t seed);

  // In [0, 1).
  void FillUniform(float* values, size_t count);
  void FillUniform(double* values, size_t count);
  // With mean 0 and variance 1.
  template <class T>
  void FillNormal(T* values, size_t count);
  // Draws classes with the unnormalised log-probabilities `logits`. `running` takes `classes` sums.
  void FillClasses(const double* logits, size_t classes, double* running, int64_t* draws,
                   size_t count);

 private:
  uint64_t NextBits();
  double NextUniform();

  uint64_t state_;
};

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_RANDOM_RANDOM_H_
