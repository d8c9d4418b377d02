// Matrix products and convolutions of 8-bit operands, accumulated exactly in int32.
//
// A convolution is a GEMM of im2col rows (words.h) with packed weights (layout.h), computed by the
// micro-kernels of tiles.h. The names in this folder:
//   depth   the reduction axis, K: kernel taps times the input channels of a group
//   window  one im2col row: the `depth` inputs of one output pixel
//   word    the 32 bits of a window that one lane of a dot instruction reads: 2 or 4 inputs
//   panel   the packed weights of kPanelColumns output channels
//   step    one iteration of a micro-kernel's depth loop, or the weights that it reads
//   tile    the rows × kPanelColumns accumulators that a micro-kernel keeps in registers
//   block   the rectangle of the output that one call of ComputeBlock covers with tiles
#ifndef SANDERLING_KERNELS_INTEGER_PRODUCT_H_
#define SANDERLING_KERNELS_INTEGER_PRODUCT_H_

#include <cstddef>
#include <cstdint>

#include "kernels/convolution/conv.h"
#include "kernels/elementwise/epilogue.h"
#include "kernels/simd/registers.h"
#include "tensor/element_type.h"

namespace sanderling {

// The dot instruction that multiplies inputs with int8 weights. Every form gives the same results.
enum class DotForm : uint8_t {
  // Two inputs and two weights, widened to int16 (pmaddwd). It needs no relaxed SIMD.
  kPairs,
  // Four uint8 inputs, summed straight into int32 (x86's VNNI).
  kUnsignedQuads,
  // Four int8 inputs, summed straight into int32 (Arm's SDOT).
  kSignedQuads,
  // Four uint8 inputs, where adjacent products are first added in saturating int16 (pmaddubsw).
  // That is exact only for 7-bit weights: see AreNarrow.
  kNarrowQuads,
  // The instructions of kNarrowQuads on full 8-bit weights, which are packed so that no int16 sum
  // can saturate: see IntegerLayout. Not for depthwise convolutions.
  kGuardedQuads,
};

// The fastest form that is exact on this host. Native builds can run them all.
DotForm HostDotForm(bool weights_are_narrow);

// A matrix product is a convolution without spatial axes, whose batch is the rows.
struct IntegerShape : ConvShape {
  DotForm form = DotForm::kPairs;
  Registers registers = HostRegisters();
  size_t spare_steps = 0;  // With kGuardedQuads, the result of SpareSteps.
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

// Whether every weight is in [-64, 64] once it is signed, as quantisers write them under
// `reduce_range`.
bool AreNarrow(const IntegerShape& shape, const IntegerWeights& weights);

// The most steps in any one panel that kGuardedQuads must split in two to avoid saturation.
size_t SpareSteps(const IntegerShape& shape, const IntegerWeights& weights);

// `shape` in the form that is fastest for these weights on this host.
IntegerShape FitToWeights(IntegerShape shape, const IntegerWeights& weights);

// The packed form depends on `form`, `spare_steps`, the channel counts and the kernel size, and so
// serves inputs of any batch and image size.
size_t PackedIntegerBytes(const IntegerShape& shape);
void PackIntegerWeights(const IntegerShape& shape, const IntegerWeights& weights, uint8_t* packed);

// With sum = bias + Σ (input - input_zero) * (weight - weight_zero), an output element is:
//   int32        sum
//   float32      epilogue(sum * scale + shift)
//   int8, uint8  round(clamp(sum * scale)) + output_zero, saturated; the clamp is the epilogue's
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
