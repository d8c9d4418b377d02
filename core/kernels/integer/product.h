// Products and convolutions of 8-bit operands, summed exactly in int32.
#ifndef SANDERLING_KERNELS_INTEGER_PRODUCT_H_
#define SANDERLING_KERNELS_INTEGER_PRODUCT_H_

#include <cstddef>
#include <cstdint>

#include "kernels/convolution/conv.h"
#include "kernels/elementwise/epilogue.h"
#include "tensor/element_type.h"

namespace sanderling {

// How a 32-bit word of the input is multiplied with signed weights and added up. Every form gives
// the same results.
enum class DotForm : uint8_t {
  kPairs,  // Two bytes, widened to 16 bits.
  kUnsignedQuads,
  kSignedQuads,
  // Unsigned quads, by way of sums of two in 16 bits. Only for narrow weights.
  kNarrowQuads,
  // The same instructions for any weights, which packing arranges so that no such sum overflows.
  // Not for depthwise convolutions.
  kGuardedQuads,
};

// The fastest form that is exact on this host. Native builds can run them all.
DotForm HostDotForm(bool weights_are_narrow);

// A matrix product is a convolution without spatial axes, whose batch is the rows.
struct IntegerShape : ConvShape {
  DotForm form = DotForm::kPairs;
  size_t spare_steps = 0;  // With kGuardedQuads, what SpareSteps gives for the weights.
};

// Null, one value for all output channels, or one for each.
template <class T>
struct PerChannel {
  const T* data = nullptr;
  bool varies = false;

  T At(size_t channel, T absent = 0) const {
    return data == nullptr ? absent : data[varies ? channel : 0];
  }
};

// In ONNX's layout: [depth, columns] for a matrix, else [outputs, inputs of a group, taps].
struct IntegerWeights {
  const uint8_t* data;
  bool is_signed;
  PerChannel<uint8_t> zeros;
};

// Whether they have seven bits, as quantisers write them under `reduce_range`.
bool AreNarrow(const IntegerShape& shape, const IntegerWeights& weights);

// The most steps that kGuardedQuads adds to a panel of these weights.
size_t SpareSteps(const IntegerShape& shape, const IntegerWeights& weights);

// `shape` in the form that is fastest for these weights on this host.
IntegerShape FitToWeights(IntegerShape shape, const IntegerWeights& weights);

// Packing depends on the form, the spare steps, the channels and the size of the kernel alone.
size_t PackedIntegerBytes(const IntegerShape& shape);
void PackIntegerWeights(const IntegerShape& shape, const IntegerWeights& weights, uint8_t* packed);

// With `sum` for the bias plus the sum of products of values less their zero points, a result is:
//   int32        sum
//   float32      epilogue(sum * scale + shift)
//   int8, uint8  round(clamp(sum * scale)) + output_zero, saturated, under the epilogue's clamp
struct IntegerProductOperands {
  const uint8_t* input;
  bool input_is_signed;
  uint8_t input_zero;
  const uint8_t* packed;
  PerChannel<int32_t> bias;
  PerChannel<float> scales;
  PerChannel<float> shifts;
  const Epilogue& epilogue;
  ElementType output_type;
  uint8_t output_zero;
  void* output;
  std::byte* scratch;
};

size_t IntegerScratchBytes(const IntegerShape& shape);
void MultiplyIntegers(const IntegerShape& shape, const IntegerProductOperands& operands);

}  // namespace sanderling

#endif  // SANDERLING_KERNELS_INTEGER_PRODUCT_H_
