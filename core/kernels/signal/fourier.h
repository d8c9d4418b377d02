// Discrete Fourier transforms of any length, in O(n log n).
#ifndef SANDERLING_KERNELS_SIGNAL_FOURIER_H_
#define SANDERLING_KERNELS_SIGNAL_FOURIER_H_

#include <cstddef>

namespace sanderling {

// The sizes of a transform, and its tables, which the caller owns.
struct FourierPlan {
  // `length` is at least 1. `is_real` tells whether the signal is.
  FourierPlan(size_t length, bool is_real);

  size_t TableBytes() const;
  // For one thread.
  size_t ScratchBytes() const;
  void FillTables(std::byte* memory, std::byte* scratch);

  size_t length;
  // Of the complex transform: half of an even real signal's length, whose samples pair up.
  size_t points;
  // What the passes transform: `points` if its prime factors are small, else a power of two that
  // holds Bluestein's convolution.
  size_t pass_length;
  const std::byte* tables = nullptr;
};

// Where the lines of a tensor lie. Distances are in elements.
struct FourierLines {
  size_t outer_step;
  size_t inner_step;
  size_t sample_step;
  size_t samples;  // That are read or written. A shorter input goes on with zeros.
  bool is_complex;
};

struct FourierJob {
  size_t outer;
  size_t inner;
  FourierLines from;
  FourierLines to;
  bool inverse;
  // Whether the input is the first half of a spectrum with conjugate symmetry.
  bool mirrored;
};

// For float and double. It computes in double either way. `window` may be null.
template <class T>
void Transform(const FourierPlan& plan, const FourierJob& job, const T* input, const double* window,
               T* output, std::byte* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_SIGNAL_FOURIER_H_
