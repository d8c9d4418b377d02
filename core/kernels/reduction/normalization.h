// Standardising float32 or float64 elements, on all threads. `out` may be `in`.
#ifndef SANDERLING_KERNELS_REDUCTION_NORMALIZATION_H_
#define SANDERLING_KERNELS_REDUCTION_NORMALIZATION_H_

#include <cstddef>

#include "tensor/element_type.h"

namespace sanderling {

struct NormOperands {
  const void* in;
  const void* scale;
  const void* bias;
  void* out;
};

struct RowNorm {
  size_t rows;
  size_t columns;
  float epsilon;
  bool centered;
  // Elements between the rows of the scale and of the bias: 0 if all rows share one.
  size_t scale_stride = 0;
  size_t bias_stride = 0;
};

// The bias may be null. `means` and `inverse_deviations` take an element for each row, unless null.
void NormalizeRows(ElementType type, const RowNorm& norm, const NormOperands& operands, void* means,
                   void* inverse_deviations);

struct ChannelNorm {
  size_t images;
  size_t pixels;
  size_t channels;
  size_t group_size;          // Channels that share their statistics.
  size_t channels_per_scale;  // Channels that share an element of the scale and of the bias.
  float epsilon;
  bool channels_last;

  size_t scratch_elements() const { return channels_last ? 3 * channels : 0; }
};

void NormalizeChannels(ElementType type, const ChannelNorm& norm, const NormOperands& operands,
                       void* scratch);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_REDUCTION_NORMALIZATION_H_
