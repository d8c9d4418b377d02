#ifndef SANDERLING_KERNELS_ATTENTION_ROTARY_H_
#define SANDERLING_KERNELS_ATTENTION_ROTARY_H_

#include <cstddef>

#include "tensor/shape.h"

namespace sanderling {

struct Rotation {
  Shape sizes;
  // For each axis of `sizes`, the step in the cosines and the sines.
  Shape angle_strides;
  size_t pairs;
  bool interleaved;
};

// Turns the first pairs of each row of `x`, and copies the rest.
void Rotate(const Rotation& rotation, const float* x, const float* cosines, const float* sines,
            float* y);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_ATTENTION_ROTARY_H_
