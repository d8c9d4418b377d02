#ifndef SANDERLING_OPS_CONVOLUTION_CONV_H_
#define SANDERLING_OPS_CONVOLUTION_CONV_H_

#include <cstdint>
#include <optional>

#include "graph/builder.h"
#include "kernels/convolution/conv.h"
#include "ops/convolution/window.h"
#include "ops/elementwise/fused_steps.h"
#include "ops/packing.h"

namespace sanderling {

// What Conv and ConvTranspose share. Input 0 and the output are channels-last, input 1 has the
// weights in ONNX's layout, and input 2 is an optional bias. All are float32, or all float64.
class Convolution : public FusingOp {
 public:
  const Window& window() const { return geometry_.window; }
  int64_t groups() const { return groups_; }
  bool is_transposed() const { return transposed_; }

  Facts Infer(const Inputs& in) const override;
  Kernel Prepare(const Inputs& in, const Facts& out) const override;
  Cost Count(const Inputs& in, const Facts& out) const override;
  std::optional<size_t> OutputChannelAxis(const Fact& weights) const override;

  // Without the sizes of the input and the output: only the weights need be concrete.
  ConvShape FilterFor(const Inputs& in) const;
  ConvShape ShapeFor(const Inputs& in) const;

  // The parts of the float32 kernel.
  Packing PackingFor(const Inputs& in, bool may_round) const;
  // With `channels_first`, that is how the kernel gets input 0, though not how `in` has it.
  Kernel OnPacked(const Inputs& in, bool may_round, bool channels_first = false) const;

 protected:
  Convolution(TransposedWindow geometry, int64_t groups, bool transposed);

 private:
  TransposedWindow geometry_;
  int64_t groups_;
  bool transposed_;
};

// The weights are [output channels, input channels / groups, kernel...].
class Conv final : public Convolution {
 public:
  Conv(Window window, int64_t groups);

 private:
  FusingOp* Clone() const override { return new Conv(*this); }
};

// The weights are [input channels, output channels / groups, kernel...].
class ConvTranspose final : public Convolution {
 public:
  ConvTranspose(TransposedWindow window, int64_t groups);

 private:
  FusingOp* Clone() const override { return new ConvTranspose(*this); }
};

}  // namespace sanderling

#endif  // SANDERLING_OPS_CONVOLUTION_CONV_H_
